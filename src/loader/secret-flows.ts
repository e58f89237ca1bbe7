import { isDeepStrictEqual } from 'node:util';
import { ANY, type Field, type Fields } from '#model/fields.ts';
import { holdsSecret, mapMembers, withSecrets } from '#model/secret-fields.ts';

/** A process or a task. */
export interface FieldOwner {
  readonly kind: 'process' | 'taskflow' | 'task';
  readonly name: string;
}

/**
 * Tracks the fields that are assigned secrets without being declared secret. A loop, saved state or a subprocess can
 * read a field before the compiler reaches the step that assigns it, so the project is recompiled until nothing is
 * `stale`.
 */
export class SecretFlows {
  /** A field became secret after code that reads it had been compiled. */
  stale = false;
  private readonly assigned = new Map<string, Field[]>();
  private readonly read = new Set<string>();

  beginPass(): void {
    this.stale = false;
    this.read.clear();
  }

  /** The declared type of a field such as `temp.login`, with the secrets that it is given. */
  typeOf(owner: FieldOwner, name: string, declared: Field): Field {
    return this.assigned.size === 0
      ? declared
      : (this.assigned.get(keyOf(owner, name)) ?? []).reduce(withSecrets, declared);
  }

  /** Like `typeOf`, for all the fields of a group such as `output`. */
  fieldsOf(owner: FieldOwner, group: string, declared: Fields): Fields {
    const typed = Object.entries(declared).map(([name, field]) => [
      name,
      this.typeOf(owner, `${group}.${name}`, field),
    ]);
    return Object.fromEntries(typed);
  }

  /** The input is sealed when a run starts, so its type counts as read. */
  inputOf(owner: FieldOwner, declared: Fields): Fields {
    for (const name of Object.keys(declared)) this.noteRead(owner, `input.${name}`);
    return this.fieldsOf(owner, 'input', declared);
  }

  noteRead(owner: FieldOwner, name: string): void {
    this.read.add(keyOf(owner, name));
  }

  noteAssigned(owner: FieldOwner, name: string, declared: Field, value: Field): void {
    if (holdsSecret(value)) this.add(owner, name, declared, asInferredSecrets(value));
  }

  /** The run's input is passed to a field that is declared secret, so it has to be sealed from the start. */
  declareInput(owner: FieldOwner, name: string, declared: Field, target: Field): void {
    this.add(owner, name, declared, target);
  }

  /** `given` is the type of the `with` of a step that starts `owner`. */
  noteArguments(owner: FieldOwner & { readonly input: Fields }, given: Field): void {
    for (const [written, value] of Object.entries(given.fields ?? {})) {
      const input = Object.entries(owner.input).find(([name]) => name.toLowerCase() === written.toLowerCase());
      if (input) this.noteAssigned(owner, `input.${input[0]}`, input[1], value);
    }
  }

  private add(owner: FieldOwner, name: string, declared: Field, value: Field): void {
    const key = keyOf(owner, name);
    const known = this.typeOf(owner, name, declared);
    const earlier = this.assigned.get(key) ?? [];
    const isNews = declared === ANY || !isDeepStrictEqual(withSecrets(known, value), known);
    if (!isNews || earlier.some((each) => isDeepStrictEqual(each, value))) return;
    this.assigned.set(key, [...earlier, value]);
    this.stale ||= this.read.has(key);
  }
}

function keyOf({ kind, name }: FieldOwner, field: string): string {
  return `${kind === 'task'} ${name} ${field.toLowerCase()}`;
}

/** The same type, with its secrets marked as inferred rather than declared. */
export function asInferredSecrets(field: Field): Field {
  if (field.of) return { ...field, of: asInferredSecrets(field.of) };
  if (field.fields) return mapMembers(field, asInferredSecrets);
  return field.secret === true ? { ...field, secret: 'inferred' } : field;
}
