import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RunRow } from '../../monitor/run-row.ts';
import { formatDateTime } from '../ui/format.ts';
import { KindIcon } from '../ui/icons.tsx';
import { runLink, StatusBadge, starter, Took } from './status.tsx';

export function RunTable({ rows }: { readonly rows: readonly RunRow[] }): ReactNode {
  const isOnAws = rows.some(({ consoleUrl }) => consoleUrl);
  return (
    <table className="table run-table" aria-label="Runs">
      <thead>
        <tr>
          {['Status', 'Name', 'Started', 'Took', 'Started by', 'Fault', ...(isOnAws ? ['AWS'] : [])].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((run) => (
          <tr key={run.runId}>
            <td>
              <StatusBadge run={run} />
            </td>
            <td>
              <Link className="row-link" href={runLink(run.runId)} title={`Run ${run.runId}`}>
                <KindIcon kind={run.kind} />
                <span className="clip">{run.name}</span>
              </Link>
            </td>
            <td>{formatDateTime(run.startTime)}</td>
            <td>
              <Took {...run} />
            </td>
            <td className="muted">{starter(run)}</td>
            <td className="muted">
              {run.status === 'FAILED' && <code className="fault-code">{run.fault?.code}</code>} {run.fault?.reason}
            </td>
            {isOnAws && (
              <td>
                <a
                  className="icon-button"
                  href={run.consoleUrl}
                  target="_blank"
                  rel="noreferrer"
                  aria-label="Open in the AWS console"
                >
                  <ExternalLink />
                </a>
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
