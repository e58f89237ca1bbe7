import type { AssetKind, Converted, Dependency, ImportContext, Skip, Written } from './asset.ts';
import type { Cause } from './causes.ts';
import { withheldInNote } from './credentials.ts';
import type { FlowNote as Noted } from './dataflow/notes.ts';
import { asSkip, type Inventory, type InventoryEntry } from './inventory.ts';
import { SecretNames } from './names.ts';

export type Note = Noted<Cause>;

export interface Result {
  /** Absent if the asset is skipped, or while it is being converted. */
  converted?: Converted;
  readonly notes: Note[];
  /** The assets that it has looked up. */
  readonly uses: Set<InventoryEntry>;
  readonly shares: Set<Shared>;
}

export interface Shared {
  readonly file: string;
  readonly name: string;
  readonly definition: Written;
}

/** Converts each asset when it is first needed. */
export class Conversion {
  private readonly results = new Map<InventoryEntry, Result>();
  private readonly underway = new Set<InventoryEntry>();
  private readonly reserved = new Map<string, string>();
  private readonly shared = new Map<string, Shared>();
  private readonly secrets = new SecretNames();

  constructor(
    readonly inventory: Inventory,
    /** The names in the packages' manifests, by GUID. */
    private readonly listed: ReadonlyMap<string, string>,
  ) {}

  resultOf(entry: InventoryEntry): Result {
    const known = this.results.get(entry);
    if (known) return known;
    const result: Result = { notes: [], uses: new Set(), shares: new Set() };
    this.results.set(entry, result);
    this.underway.add(entry);
    try {
      result.converted = entry.asset.convert(this.contextOf(entry, result));
    } catch (error) {
      this.skip(entry, asSkip(error));
    }
    this.underway.delete(entry);
    return this.results.get(entry) ?? result;
  }

  /** Skips an asset. Those that depend on it will be converted again without it. */
  skip(entry: InventoryEntry, { cause, message }: Skip): void {
    const before = this.results.get(entry);
    if (before?.converted) this.forgetUsersOf(entry);
    const missing = before?.notes.filter((note) => note.cause === 'missing-dependency' && note.text !== message) ?? [];
    const notes = [{ cause, text: withheldInNote(message), gap: true }, ...missing];
    this.results.set(entry, { notes, uses: before?.uses ?? new Set(), shares: new Set() });
  }

  private forgetUsersOf(used: InventoryEntry): void {
    for (const [entry, { uses, converted }] of this.results) {
      if (converted && uses.has(used) && this.results.delete(entry)) this.forgetUsersOf(entry);
    }
  }

  private contextOf(entry: InventoryEntry, { notes, uses, shares }: Result): ImportContext {
    const note = (cause: Cause, written: string, gap: boolean): string => {
      const text = withheldInNote(written);
      if (!notes.some((each) => each.cause === cause && each.text === text)) notes.push({ cause, text, gap });
      return text;
    };
    const find: ImportContext['find'] = (kind, reference) => {
      const found = this.inventory.find(kind, reference, entry);
      const converted = found && this.resultOf(found).converted;
      if (found) uses.add(found);
      return converted && { ...converted, name: found.name };
    };
    const need: ImportContext['need'] = (kind, reference): Dependency | string => {
      const what = `The ${kind === 'type' ? 'process object' : kind} "${reference.name ?? reference.guid}"`;
      const found = this.inventory.find(kind, reference, entry);
      if (!found) return note('missing-dependency', `${what} is not in the export.`, true);
      const dependency = find(kind, reference);
      if (dependency) return dependency;
      const why = this.resultOf(found).notes.find(({ gap }) => gap);
      if (this.underway.has(found)) return note('skipped-dependency', `${what} leads back here, in a circle.`, true);
      const cause = why?.cause === 'missing-dependency' ? why.cause : 'skipped-dependency';
      return note(cause, `${what} was skipped. ${why?.text}`, true);
    };
    return {
      name: entry.name,
      find,
      need,
      has: (kind, reference) => this.inventory.find(kind, reference, entry) !== undefined,
      reserve: (kind, preferred) => this.reserve(entry, kind, preferred),
      share: (kind, preferred, make) => {
        const shared = this.share(kind, preferred, make);
        shares.add(shared);
        return shared.name;
      },
      listedAs: (guid) => this.listed.get(guid),
      secret: (connection, name) => {
        const secret = this.secrets.of(connection, name);
        note('service-secret', `Set the secret ${secret}.`, false);
        return { secret };
      },
      gap: (cause, text) => note(cause, text, true),
      remark: (cause, text) => void note(cause, text, false),
    };
  }

  private reserve(entry: InventoryEntry, kind: AssetKind, preferred: string): string {
    const key = JSON.stringify([entry.file, kind, preferred]);
    const name = this.reserved.get(key) ?? this.inventory.takeName(kind, preferred);
    this.reserved.set(key, name);
    return name;
  }

  private share(kind: AssetKind, preferred: string, make: (name: string) => Written): Shared {
    const known = this.shared.get(`${kind} ${preferred}`);
    if (known) return known;
    const name = this.inventory.takeName(kind, preferred);
    const shared = { name, file: this.inventory.takeFile([`${kind}s`], name, kind), definition: make(name) };
    this.shared.set(`${kind} ${preferred}`, shared);
    return shared;
  }
}
