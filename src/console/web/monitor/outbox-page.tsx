import { Cloud, Mail } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCall } from '../api.ts';
import { useProject, useQuery } from '../shell/project.ts';
import { Empty, Loading } from '../ui/feedback.tsx';
import { formatCount, formatDateTime } from '../ui/format.ts';
import { Pager } from '../ui/list-controls.tsx';
import { PageHeader } from '../ui/page.tsx';
import { MailReader } from './mail-reader.tsx';

export function OutboxPage(): ReactNode {
  const { deployed, environment } = useProject();
  const [{ before, id }, change] = useQuery();
  const { result, error } = useCall('outbox', deployed ? undefined : { before }, { on: 'runs' });
  const current = id ?? result?.rows[0]?.id;
  return (
    <main className="page">
      <PageHeader
        title="Outbox"
        subtitle={result?.count ? `${formatCount(result.count, 'mail')}, kept here and never sent` : undefined}
      />
      {deployed ? (
        <Empty icon={Cloud} title={`${environment} has no outbox`}>
          On AWS, mail is really sent. A run's email step shows what it said.
        </Empty>
      ) : !result ? (
        <Loading error={error} />
      ) : !current ? (
        <Empty icon={Mail} title="No mail yet">
          What an email step sends on this machine is kept here, and goes to nobody.
        </Empty>
      ) : (
        <div className="browser">
          <nav className="browser-list scroll" aria-label="Mails">
            {result.rows.map((row) => (
              <button
                key={row.id}
                type="button"
                aria-current={row.id === current}
                onClick={() => change({ id: row.id })}
              >
                <strong className="clip">{row.subject || '(no subject)'}</strong>
                <small>
                  <span className="grow clip">{row.to}</span>
                  {row.date && formatDateTime(row.date)}
                </small>
              </button>
            ))}
            <Pager
              before={before}
              next={result.more ? result.rows.at(-1)?.id : undefined}
              onChange={(last) => change({ before: last, id: undefined })}
            />
          </nav>
          <MailReader key={current} id={current} />
        </div>
      )}
    </main>
  );
}
