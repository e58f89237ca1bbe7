import type { AssetKind, Context, Converted, Dependency, Skip, Written } from './asset.ts';
import type { Cause } from './causes.ts';
import { withheldInNote } from './credentials.ts';
import type { Note as Noted } from './dataflow/flow/notes.ts';
import { asSkip, type Entry, type Inventory } from './inventory.ts';
import { SecretNames } from './names.ts';

export type Note = Noted<Cause>;

export interface Result {
  /** Absent if the asset is skipped, or while it is being converted. */
  converted?: Converted;
  readonly notes: Note[];
  /** The assets that it has looked up. */
  readonly uses: Set<Entry>;
  readonly shares: Set<Shared>;
}

export interface Shared {
  readonly file: string;
  readonly name: string;
  readonly definition: Written;
}

/** Converts each asset when it is first needed. */
export class Conversion {
  private readonly results = new Map<Entry, Result>();
  private readonly underway = new Set<Entry>();
  private readonly reserved = new Map<string, string>();
  private readonly shared = new Map<string, Shared>();
  private readonly secrets = new SecretNames();

  constructor(
    readonly inventory: Inventory,
    /** The names in the packages' manifests, by GUID. */
    private readonly listed: ReadonlyMap<string, string>,
  ) {}

  resultOf(entry: Entry): Result {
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

  /** Gives an asset up. Those that have used it will be converted again, without it. */
  skip(entry: Entry, { cause, message }: Skip): void {
    const before = this.results.get(entry);
    if (before?.converted) this.forgetUsersOf(entry);
    const missing = before?.notes.filter((note) => note.cause === 'missing-dependency' && note.text !== message) ?? [];
    const notes = [{ cause, text: withheldInNote(message), gap: true }, ...missing];
    this.results.set(entry, { notes, uses: before?.uses ?? new Set(), shares: new Set() });
  }

  private forgetUsersOf(used: Entry): void {
    for (const [entry, { uses, converted }] of this.results) {
      if (converted && uses.has(used) && this.results.delete(entry)) this.forgetUsersOf(entry);
    }
  }

  private contextOf(entry: Entry, { notes, uses, shares }: Result): Context {
    const note = (cause: Cause, written: string, gap: boolean): string => {
      const text = withheldInNote(written);
      if (!notes.some((each) => each.cause === cause && each.text === text)) notes.push({ cause, text, gap });
      return text;
    };
    const find: Context['find'] = (kind, reference) => {
      const found = this.inventory.find(kind, reference, entry);
      const converted = found && this.resultOf(found).converted;
      if (found) uses.add(found);
      return converted && { ...converted, name: found.name };
    };
    const need: Context['need'] = (kind, reference): Dependency | string => {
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
      reserve: (kind, wish) => this.reserve(entry, kind, wish),
      share: (kind, wish, make) => {
        const shared = this.share(kind, wish, make);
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

  private reserve(entry: Entry, kind: AssetKind, wish: string): string {
    const key = JSON.stringify([entry.file, kind, wish]);
    const name = this.reserved.get(key) ?? this.inventory.takeName(kind, wish);
    this.reserved.set(key, name);
    return name;
  }

  private share(kind: AssetKind, wish: string, make: (name: string) => Written): Shared {
    const known = this.shared.get(`${kind} ${wish}`);
    if (known) return known;
    const name = this.inventory.takeName(kind, wish);
    const shared = { name, file: this.inventory.takeFile([`${kind}s`], name, kind), definition: make(name) };
    this.shared.set(`${kind} ${wish}`, shared);
    return shared;
  }
}
