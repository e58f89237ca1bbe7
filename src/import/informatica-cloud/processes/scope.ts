import type { Element } from 'slimdom';
import { ANY, type Field } from '#model/fields.ts';
import type { ImportContext } from '../../asset.ts';
import { textAt } from '../../elements.ts';
import { fieldName, Names } from '../../names.ts';
import { assigning, type WrittenStep } from '../../steps.ts';
import { type Declared, keyOf, readDeclarations } from './declarations.ts';
import { type BoundRequest, sqlRequestsOf } from './sql-requests.ts';

/** Where the value of one of the original's fields is. */
export interface Home {
  /** Without its `$`. */
  readonly path: string;
  readonly declared?: Declared | undefined;
}

/**
 * The fields of one process. In Informatica a step's results appear as undeclared `output.` fields, and inputs can be
 * assigned. Where each of those is stored depends on how all the steps use it, so the steps are first converted in a
 * survey pass, which records no notes.
 */
export class ProcessScope {
  readonly declared: readonly Declared[];
  /** The `temp.` fields that the steps need, beyond the original's and those that an `into` declares. */
  readonly added = new Map<string, Field>();
  /** The ids of the steps that are jumped to. */
  readonly jumpedTo = new Set<string>();
  /** All that is assigned, as the original writes it. */
  readonly targets = new Set<string>();
  readonly sqlRequests: ReadonlyMap<Element, BoundRequest>;
  /** Some step gives results whose names are not known. */
  hasUnknownResults = false;
  context: ImportContext;
  private readonly byKey: ReadonlyMap<string, Declared>;
  private readonly reads = new Set<string>();
  private readonly writes = new Set<string>();
  private readonly sources = new Map<string, Set<string>>();
  private readonly text: string;
  private readonly names: Names;
  private readonly named = new Map<unknown, Map<string, string>>();

  constructor(
    readonly process: Element,
    private readonly real: ImportContext,
  ) {
    this.context = { ...real, gap: (_, text) => text, remark: () => undefined };
    this.text = process.textContent ?? '';
    this.sqlRequests = this.mentions('/metadata') ? new Map() : sqlRequestsOf(process);
    const holders = new Set([...this.sqlRequests.values()].map(({ field }) => field));
    this.declared = readDeclarations(process, real).map((each) =>
      holders.has(`${each.group}.${each.original.trim()}`) ? { ...each, field: ANY } : each,
    );
    this.byKey = new Map(this.declared.map((each) => [keyOf(each.group, each.original), each]));
    this.names = new Names(this.declared.flatMap(({ group, name }) => (group === 'temp' ? name : [])));
  }

  endSurvey(): void {
    this.context = this.real;
    this.added.clear();
  }

  find(group: string, name: string): Declared | undefined {
    return this.byKey.get(keyOf(group, name));
  }

  isKnown(group: string, name: string): boolean {
    const key = keyOf(group, name);
    return this.byKey.has(key) || this.sources.has(key) || this.writes.has(key);
  }

  isRead(group: string, name: string): boolean {
    return this.reads.has(keyOf(group, name));
  }

  isAssigned(group: string, name: string): boolean {
    return this.writes.has(keyOf(group, name));
  }

  /** Whether a formula has this word in it, such as the name of a member. */
  mentions(word: string): boolean {
    return this.text.includes(word);
  }

  /** A field that the original does not have either is left as it is, for `check` to find. */
  read(group: string, name: string): Home {
    const key = keyOf(group, name);
    this.reads.add(key);
    const [source, ...others] = this.sources.get(key) ?? [];
    if (source && others.length === 0 && !this.byKey.has(key) && !this.writes.has(key)) return { path: source };
    if (this.isKnown(group, name)) return this.home(group, name);
    if (key === 'input.currentuser') return { path: 'run.user' };
    return group === 'output' && this.hasUnknownResults
      ? this.home(group, name)
      : { path: `${group}.${fieldName(name)}` };
  }

  write(group: string, name: string): Home {
    this.writes.add(keyOf(group, name));
    return this.home(group, name);
  }

  /** Where to assign a result, or undefined if nothing reads it. */
  wanted(group: string, name: string): string | undefined {
    const { path } = this.write(group, name);
    if (this.isRead(group, name) || (group === 'output' && this.find(group, name))) return path;
    this.added.delete(path.slice('temp.'.length));
    return undefined;
  }

  /** Makes the members of a step's result the original's fields. `members` gives Stepgate's name for each. */
  results(
    step: Element,
    members: readonly (readonly [string, string])[],
    group = 'output',
  ): { into?: string; after: WrittenStep[] } {
    const into = this.fieldFor(step, 'result');
    const used = members.filter(([name, member]) => {
      const key = keyOf(group, name);
      this.sources.set(key, (this.sources.get(key) ?? new Set<string>()).add(`${into}.${member}`));
      return this.reads.has(key) || this.byKey.has(key);
    });
    const copied = used.filter(([name, member]) => this.read(group, name).path !== `${into}.${member}`);
    const after = assigning(copied.map(([name, member]) => [this.write(group, name).path, `= $${into}.${member}`]));
    return { ...(used.length > 0 && { into }), after };
  }

  /** A `temp.` field of a step's own. With a type it is declared. */
  fieldFor(step: Element, purpose: string, field?: Field): string {
    const title = fieldName(textAt(step, 'title') ?? step.localName)
      .slice(0, 44)
      .replaceAll('-', '_')
      .replace(/_$/, '');
    return this.temp(step, `${title}_${purpose}`, field);
  }

  private home(group: string, name: string): Home {
    const key = keyOf(group, name);
    const declared = this.byKey.get(key);
    if (declared && !(group === 'input' && this.writes.has(key)))
      return { path: `${group}.${declared.name}`, declared };
    const { required: _required, description: _description, ...field } = declared?.field ?? ANY;
    return { path: this.temp(key, declared?.name ?? fieldName(name), field, ''), declared };
  }

  private temp(owner: unknown, preferred: string, field: Field | undefined, purpose = preferred): string {
    const own = this.named.get(owner) ?? new Map<string, string>();
    const name = own.get(purpose) ?? this.names.take(preferred);
    this.named.set(owner, own.set(purpose, name));
    if (field) this.added.set(name, field);
    return `temp.${name}`;
  }
}
