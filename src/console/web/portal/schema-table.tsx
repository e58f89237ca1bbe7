import type { ReactNode } from 'react';
import { Prose } from '../ui/page.tsx';
import type { ApiSchema } from './document.ts';

export interface SchemaMember {
  /** With those of the objects around it: `order.lines[].sku`. */
  readonly name: string;
  readonly schema: ApiSchema;
  readonly required: boolean;
  /** Where a parameter goes. */
  readonly place?: string;
}

/** The members of an object, or of a list's objects, at any depth. */
export function schemaMembers(schema: ApiSchema, path = ''): SchemaMember[] {
  if (schema.items) return schemaMembers(schema.items, `${path}[]`);
  return Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => {
    const name = path ? `${path}.${key}` : key;
    return [{ name, schema: inner, required: schema.required?.includes(key) ?? false }, ...schemaMembers(inner, name)];
  });
}

export function SchemaTable({
  title,
  members,
}: {
  readonly title: string;
  readonly members: readonly SchemaMember[];
}): ReactNode {
  if (members.length === 0) return null;
  return (
    <table className="members">
      <caption>{title}</caption>
      <tbody>
        {members.map(({ name, schema, required, place }) => (
          <tr key={`${place} ${name}`}>
            <th scope="row">
              <code>{name}</code>
            </th>
            <td className="muted">
              {[typeOf(schema), place && `in the ${place}`].filter(Boolean).join(', ')}
              {required && <span className="required"> required</span>}
            </td>
            <td>
              <Prose text={schema.description ?? ''} />
              {schema.enum &&
                ` One of ${schema.enum.flatMap((each) => (each === null ? [] : JSON.stringify(each))).join(', ')}.`}
              {schema.default !== undefined && ` Default: ${JSON.stringify(schema.default)}.`}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function typeOf({ type = 'any', format, items }: ApiSchema): string {
  return items?.type ? `array of ${typeOf(items)}` : (format ?? type);
}
