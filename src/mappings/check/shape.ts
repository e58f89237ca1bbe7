import { type ColumnType, UNKNOWN } from '#model/column-types.ts';
import type { TypedName } from '#model/mapping-steps.ts';
import { findNamed } from '#model/names.ts';

/** What `check` knows of the rows between two steps. */
export class Shape {
  /** Rows of which nothing is known, such as those of a step with a mistake. */
  static readonly ANY = new Shape([], true);
  static readonly NONE = new Shape([], false);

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
  with(...added: readonly TypedName[]): Shape {
    const fields = new Map([...this.fields, ...added].map((field) => [field.name.toLowerCase(), field]));
    return new Shape([...fields.values()], this.open);
  }

  without(names: readonly string[]): Shape {
    const dropped = new Set(names.map((name) => name.toLowerCase()));
    return new Shape(
      this.fields.filter(({ name }) => !dropped.has(name.toLowerCase())),
      this.open,
    );
  }

  opened(open = true): Shape {
    return new Shape(this.fields, this.open || open);
  }
}
