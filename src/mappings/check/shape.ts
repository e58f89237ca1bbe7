import { type ColumnType, UNKNOWN } from '#model/column-types.ts';
import type { TypedName } from '#model/mapping-steps.ts';
import { findNamed } from '#model/names.ts';

/** The compile-time schema of the rows between two steps. */
export class RowShape {
  /** Rows of unknown shape, such as those of a step with an error. */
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

  /** Undefined if the field cannot exist. */
  typeOf(name: string): ColumnType | undefined {
    return findNamed(name, this.fields)?.type ?? (this.open ? UNKNOWN : undefined);
  }

  /** An added field replaces any existing field of the same name. */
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
