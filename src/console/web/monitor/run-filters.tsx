import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { RunStatus } from '#runs/run.ts';
import type { InputOf } from '../../server/api.ts';
import type { Query } from '../shell/project.ts';
import { useProject } from '../shell/project.ts';
import { runLink, STATUSES } from './status.tsx';

const PERIODS: Readonly<Record<string, { readonly label: string; readonly hours: number }>> = {
  '1h': { label: 'The last hour', hours: 1 },
  '24h': { label: 'The last 24 hours', hours: 24 },
  '7d': { label: 'The last 7 days', hours: 7 * 24 },
  '30d': { label: 'The last 30 days', hours: 30 * 24 },
};
const BETWEEN = 'between';
const GROUPS = { Processes: ['process'], Taskflows: ['taskflow'], 'Tasks and mappings': ['task', 'mapping'] };

export const NO_FILTER: Query = { name: '', status: '', period: '', from: '', to: '', before: '' };

export function filterOf({ name, status = '', period = '', from, to }: Query): InputOf<'runs'> {
  const hours = PERIODS[period]?.hours;
  const iso = (time: string | number | undefined): string | undefined =>
    new Date(time ?? Number.NaN).toJSON() ?? undefined;
  return {
    name,
    status: Object.hasOwn(STATUSES, status) ? (status as RunStatus) : undefined,
    ...(period === BETWEEN
      ? { since: iso(from), until: iso(to) }
      : { since: iso(hours && Date.now() - hours * 3_600_000) }),
  };
}

export function RunFilters({ query, onChange }: { readonly query: Query; onChange(change: Query): void }): ReactNode {
  const { definitions } = useProject();
  const { name = '', status = '', period = '', from = '', to = '' } = query;
  const groups = Object.entries(GROUPS).map(([label, kinds]) => ({
    label,
    names: [...new Set(definitions.filter(({ kind }) => kinds.includes(kind)).map((each) => each.name))].sort(),
  }));
  return (
    <div className="toolbar">
      <select aria-label="Process" value={name} onChange={({ target }) => onChange({ name: target.value })}>
        <option value="">All processes and tasks</option>
        {name && !groups.some(({ names }) => names.includes(name)) && <option>{name}</option>}
        {groups.map(
          ({ label, names }) =>
            names.length > 0 && (
              <optgroup key={label} label={label}>
                {names.map((each) => (
                  <option key={each}>{each}</option>
                ))}
              </optgroup>
            ),
        )}
      </select>
      <fieldset className="segments" aria-label="Status">
        {[['', { label: 'All' }] as const, ...Object.entries(STATUSES)].map(([id, { label }]) => (
          <button key={id} type="button" aria-pressed={id === status} onClick={() => onChange({ status: id })}>
            {label}
          </button>
        ))}
      </fieldset>
      <select aria-label="Started" value={period} onChange={({ target }) => onChange({ period: target.value })}>
        <option value="">Any time</option>
        {Object.entries(PERIODS).map(([id, { label }]) => (
          <option key={id} value={id}>
            {label}
          </option>
        ))}
        <option value={BETWEEN}>Between…</option>
      </select>
      {period === BETWEEN && (
        <div className="row">
          <input
            type="datetime-local"
            aria-label="From"
            value={from}
            onChange={({ target }) => onChange({ from: target.value })}
          />
          <span className="muted">and</span>
          <input
            type="datetime-local"
            aria-label="To"
            value={to}
            onChange={({ target }) => onChange({ to: target.value })}
          />
        </div>
      )}
    </div>
  );
}

/** For the id that a caller was given. */
export function RunSearch(): ReactNode {
  const [, navigate] = useLocation();
  return (
    <input
      className="run-search"
      type="search"
      aria-label="Go to a run by its id"
      placeholder="Go to a run by its id"
      onKeyDown={({ key, currentTarget: { value } }) =>
        key === 'Enter' && value.trim() && navigate(runLink(value.trim()))
      }
    />
  );
}
