import { ChevronRight, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Badge } from '../ui/feedback.tsx';
import { Prose } from '../ui/page.tsx';
import { type ApiSchema, needsLogin, type PortalOperation, schemaIn } from './document.ts';
import { type SchemaMember, SchemaTable, schemaMembers } from './schema-table.tsx';

interface OperationProps {
  readonly operation: PortalOperation;
  readonly open: boolean;
  /** The body of every error. */
  readonly error: ApiSchema;
}

export function OperationCard({ operation, open, error }: OperationProps): ReactNode {
  const { method, path, parameters, requestBody, responses } = operation;
  const given = parameters.flatMap((each) => [
    { name: each.name, schema: schemaIn(each), required: each.required, place: each.in },
    ...schemaMembers(schemaIn(each), each.name),
  ]);
  const answers = Object.entries(responses).filter(([status]) => status.startsWith('2'));
  return (
    <details className="card fold" open={open}>
      <summary className="line">
        <ChevronRight className="chevron" />
        <Badge tone={method === 'GET' ? 'info' : method === 'DELETE' ? 'error' : 'success'}>{method}</Badge>
        <code className="grow path">{path}</code>
        {needsLogin(operation) && <Lock className="muted" aria-label="Needs a login" />}
      </summary>
      <div className="stack">
        {requestBody && <SchemaTable title="Body" members={bodyOf(schemaIn(requestBody))} />}
        <SchemaTable title="Parameters" members={given} />
        {answers.map(([status, answer]) => (
          <SchemaTable key={status} title={`Body of a ${status} answer`} members={bodyOf(schemaIn(answer))} />
        ))}
        <table className="members statuses">
          <caption>Statuses</caption>
          <tbody>
            {Object.entries(responses).map(([status, { description }]) => (
              <tr key={status}>
                <th scope="row">
                  <Badge tone={status.startsWith('2') ? 'success' : 'neutral'}>
                    {status === 'default' ? 'other' : status}
                  </Badge>
                </th>
                <td>
                  <Prose text={description} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        <details>
          <summary>The body of an error</summary>
          <SchemaTable title="" members={schemaMembers(error)} />
        </details>
      </div>
    </details>
  );
}

function bodyOf(schema: ApiSchema): SchemaMember[] {
  return schema.properties
    ? schemaMembers(schema)
    : [{ name: '(the whole body)', schema, required: false }, ...schemaMembers(schema)];
}
