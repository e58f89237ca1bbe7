import type { ReactNode } from 'react';
import type { RunView } from '../../monitor/run-view.ts';
import { clock } from './format.ts';

export function RunLog({ run: { log, logCount } }: { readonly run: RunView }): ReactNode {
  return (
    <ol className="log padded">
      {logCount > log.length && (
        <li className="hint">
          The last {log.length} of {logCount.toLocaleString()} lines. <code>stepgate runs RUN_ID</code> prints all.
        </li>
      )}
      {log.map(({ time, level, message, fields }, index) => (
        <li key={index} data-level={level}>
          <time className="muted">{clock(time)}</time>
          <pre>
            {message} {Object.keys(fields).length > 0 && <span className="muted">{JSON.stringify(fields)}</span>}
          </pre>
        </li>
      ))}
    </ol>
  );
}
