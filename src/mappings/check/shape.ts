import { type ColumnType, UNKNOWN } from '#model/column-types.ts';
import type { TypedName } from '#model/mapping-steps.ts';
import { findNamed } from '#model/names.ts';

/** What `check` knows of the rows between two steps. */
export class RowShape {
  /** Rows of which nothing is known, such as those of a step with a mistake. */
  static readonly ANY = new RowShape([], true);
  static readonly NONE = new RowShape([], false);

  constructor(
    readonly fields: readonly TypedName[],
    /** There may be more fields: the columns of a file or table that nobody declared. */
    readonly open: boolean,
  ) {}

  get names(): string[] {
    return this.fields.map(({ name }) => name);
  }

  /** Nothing if there can be no such field. */
  typeOf(name: string): ColumnType | undefined {
    return findNamed(name, this.fields)?.type ?? (this.open ? UNKNOWN : undefined);
  }

  /** Each added field takes the place of one of its name. */
  with(...added: readonly TypedName[]): RowShape {
    const fields = new Map([...this.fields, ...added].map((field) => [field.name.toLowerCase(), field]));
    return new RowShape([...fields.values()], this.open);
  }

  without(names: readonly string[]): RowShape {
    const dropped = new Set(names.map((name) => name.toLowerCase()));
    return new RowShape(
      this.fields.filter(({ name }) => !dropped.has(name.toLowerCase())),
      this.open,
    );
  }

  opened(open = true): RowShape {
    return new RowShape(this.fields, this.open || open);
  }
}
