import { BookOpen, Download, Globe, Lock } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCall } from '../api.ts';
import { useQuery } from '../shell/project.ts';
import { TryRun } from '../try/try-run.tsx';
import { Badge, Empty, Loading } from '../ui/feedback.tsx';
import { SearchBox } from '../ui/list-controls.tsx';
import { PageHeader, Prose } from '../ui/page.tsx';
import { Snippet } from '../ui/snippet.tsx';
import { Split } from '../ui/split.tsx';
import { type ApiDocument, needsLogin, operationsByProcess, type PortalOperation } from './document.ts';
import { OperationCard } from './operation.tsx';

const STATUS = 'Status of a run';

/** The published processes, as their callers see them. */
export function PortalPage(): ReactNode {
  const { result, error } = useCall('portal', {}, { on: 'project' });
  const [{ name }, change] = useQuery();
  const [search, setSearch] = useState('');
  const document = result?.document as ApiDocument | undefined;
  const groups = document ? operationsByProcess(document) : new Map<string, PortalOperation[]>();
  const names = [...groups.keys()].filter(Boolean).sort((a, b) => a.localeCompare(b));
  const entries = [...names, STATUS].map((title) => ({ title, operations: groups.get(title) ?? groups.get('') ?? [] }));
  const current = entries.find(({ title }) => title === name) ?? entries[0];
  const url = document?.servers?.[0]?.url;
  const file = `data:application/json,${encodeURIComponent(JSON.stringify(document ?? {}, null, 2))}`;
  const soap = current && result?.soap[current.title];
  return (
    <main className="page">
      <PageHeader title="API portal" subtitle={url}>
        {names.length > 0 && (
          <a className="button" href={file} download="openapi.json">
            <Download /> openapi.json
          </a>
        )}
      </PageHeader>
      {!document ? (
        <Loading error={error} />
      ) : names.length === 0 || !current ? (
        <Empty icon={BookOpen} title="No process is published">
          Give a process <code>access: anonymous</code>, or the users who may call it. It is then described here.
        </Empty>
      ) : (
        <div className="browser">
          <div className="browser-list narrow">
            <SearchBox label="Search" text={search} onChange={setSearch} />
            <nav className="scroll" aria-label="Published processes">
              {entries
                .filter(({ title, operations: [first] }) =>
                  `${title} ${first?.description}`.toLowerCase().includes(search.toLowerCase()),
                )
                .map(({ title, operations: [first] }) => (
                  <button
                    key={title}
                    type="button"
                    aria-current={title === current.title}
                    onClick={() => change({ name: title })}
                  >
                    <strong className="clip">{title}</strong>
                    <small>
                      <span className="clip">
                        <Prose text={first?.description ?? ''} />
                      </span>
                    </small>
                  </button>
                ))}
            </nav>
          </div>
          <Published key={current.title} {...current} document={document} wsdl={soap && `${url ?? ''}${soap}?wsdl`} />
        </div>
      )}
    </main>
  );
}

interface PublishedProps {
  readonly title: string;
  readonly operations: readonly PortalOperation[];
  readonly document: ApiDocument;
  readonly wsdl: string | undefined;
}

function Published({ title, operations, document, wsdl }: PublishedProps): ReactNode {
  const [first] = operations;
  const opened = operations.find(({ method }) => method === 'POST') ?? first;
  const reference = (
    <div className="scroll">
      <article className="stack reference">
        <div className="row wrap">
          <h1 className="clip">{title}</h1>
          {wsdl &&
            first &&
            (needsLogin(first) ? (
              <Badge icon={Lock}>Password or bearer token</Badge>
            ) : (
              <Badge icon={Globe}>No login</Badge>
            ))}
        </div>
        {first?.description && (
          <p>
            <Prose text={first.description} />
          </p>
        )}
        {operations.map((operation) => (
          <OperationCard
            key={operation.operationId}
            operation={operation}
            open={operation === opened}
            error={document.components.schemas.Error}
          />
        ))}
        {wsdl && <Snippet label="WSDL, for SOAP callers" text={wsdl} />}
      </article>
    </div>
  );
  if (!wsdl) return reference;
  const side = (
    <div className="scroll padded stack">
      <h2>Try it</h2>
      <TryRun name={title} isTask={false} />
    </div>
  );
  return (
    <Split name="portal" side={side}>
      {reference}
    </Split>
  );
}
