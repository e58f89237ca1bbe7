import { type ReactNode, useState } from 'react';
import type { TaskReport } from '#mappings/task/report/report.ts';
import { describeBalance } from '#model/step-report.ts';
import { Button } from '../ui/button.tsx';
import { Badge, Notice } from '../ui/feedback.tsx';
import { formatCount } from '../ui/format.ts';

const TONES = { Success: 'success', Warning: 'warning', Failed: 'error' } as const;
const AT_A_TIME = 10;

/** The rows at each step of each task that ran in the run. */
export function TaskReports({ reports }: { readonly reports: readonly TaskReport[] }): ReactNode {
  const [shown, setShown] = useState(AT_A_TIME);
  return (
    <>
      {reports.slice(0, shown).map((report) => (
        <Report key={`${report.startedAt} ${report.task} ${report.part}`} report={report} />
      ))}
      {reports.length > shown && (
        <Button onClick={() => setShown(shown * 3)}>Show more of the {formatCount(reports.length, 'task')}</Button>
      )}
    </>
  );
}

function Report({ report }: { readonly report: TaskReport }): ReactNode {
  const { task, part, status, seconds, parameters, steps, warnings } = report;
  const most = Math.max(1, ...steps.map(({ rows }) => rows));
  return (
    <section className="snippet" aria-label={`Task ${task}`}>
      <header>
        <span className="grow clip">
          Task <strong>{task}</strong>
          {part && `, part ${part}`}
        </span>
        {seconds} s <Badge tone={TONES[status]}>{status}</Badge>
      </header>
      {steps.map((line) => (
        <div key={line.step} className="line">
          <span className="grow">
            {line.step} <span className="muted">{describeBalance(line)}</span>
          </span>
          <span className="bar">
            <span style={{ width: `${(100 * line.rows) / most}%` }} />
          </span>
          <span className="amount">{formatCount(line.rows, 'row')}</span>
        </div>
      ))}
      {Object.entries(parameters).map(([name, value]) => (
        <div key={name} className="line mono muted">
          $${name} = {JSON.stringify(value)}
        </div>
      ))}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
    </section>
  );
}
