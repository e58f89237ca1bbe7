import type { Definition } from './load.ts';
import type { Site } from './site.ts';

/** A definition whose YAML could be read. */
export type ParsedDefinition = Definition & Required<Pick<Definition, 'keys'>>;

/** The definitions of one kind. Each is compiled once, when it is first needed, so their order never matters. */
export class Registry<Compiled> {
  private readonly definitions = new Map<string, Definition>();
  private readonly compiled = new Map<string, Compiled | undefined>();
  /** The names being compiled, outermost first. */
  readonly underway: string[] = [];
  /** Each reference to a definition, with the site of that definition. */
  readonly references: { readonly from: Site; readonly to: Site }[] = [];

  constructor(
    private readonly what: string,
    definitions: readonly Definition[],
    private readonly compile: (definition: ParsedDefinition) => Compiled | undefined,
  ) {
    // Names that differ only in case would be one folder on most laptops.
    const seen = new Map<string, Definition>();
    for (const definition of definitions) {
      const other = seen.get(definition.name.toLowerCase());
      if (other) {
        definition.site.at('name').report('duplicate-name', { what, name: other.name, other: `${other.site}` });
      } else {
        seen.set(definition.name.toLowerCase(), definition);
        this.definitions.set(definition.name, definition);
      }
    }
  }

  get names(): string[] {
    return [...this.definitions.keys()];
  }

  has(name: string): boolean {
    return this.definitions.has(name);
  }

  /**
   * Resolves `name`, written at `site`. Undefined for a broken definition, or for an unknown name, which it reports.
   */
  find(name: string, site: Site): Compiled | undefined {
    const to = this.definitions.get(name)?.site;
    if (!to) {
      return site.report('unknown-name', { what: this.what, name, known: this.names }, { start: 0, end: name.length });
    }
    this.references.push({ from: site, to });
    return this.get(name);
  }

  get(name: string): Compiled | undefined {
    const definition = this.definitions.get(name);
    if (definition?.keys && !this.compiled.has(name)) {
      this.compiled.set(name, undefined);
      this.underway.push(name);
      this.compiled.set(name, this.compile({ ...definition, keys: definition.keys }));
      this.underway.pop();
    }
    return this.compiled.get(name);
  }

  /** All that are valid, by name. */
  all(): Map<string, Compiled> {
    return new Map(
      this.names.flatMap((name) => {
        const compiled = this.get(name);
        return compiled === undefined ? [] : [[name, compiled] as const];
      }),
    );
  }
}
