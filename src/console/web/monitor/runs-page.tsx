import { Activity, Pause, Radio, SearchX } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { useCall } from '../api.ts';
import { useProject, useQuery } from '../shell/project.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Loading, Notice } from '../ui/feedback.tsx';
import { Pager } from '../ui/list-controls.tsx';
import { PageHeader } from '../ui/page.tsx';
import { filterOf, NO_FILTER, RunFilters, RunSearch } from './run-filters.tsx';
import { RunTable } from './run-table.tsx';

export function RunsPage(): ReactNode {
  const { environment, deployed } = useProject();
  const [query, change] = useQuery();
  const [live, setLive] = useState(true);
  const { name, status, period, from, to, before } = query;
  const filter = useMemo(() => filterOf({ name, status, period, from, to }), [name, status, period, from, to]);
  const { result, error } = useCall('runs', { ...filter, before }, { on: live ? 'runs' : undefined });
  const isFiltered = Boolean(name ?? status ?? period ?? before);

  return (
    <main className="page">
      <PageHeader title="Runs" subtitle={deployed ? `Of ${environment}, on AWS` : 'On this machine'}>
        <RunSearch />
        <Button
          icon={live ? Radio : Pause}
          aria-pressed={live}
          data-live={live}
          title={live ? 'New runs appear by themselves. Click to pause the list.' : 'Click to follow new runs.'}
          onClick={() => setLive(!live)}
        >
          {live ? 'Live' : 'Paused'}
        </Button>
      </PageHeader>
      <RunFilters query={query} onChange={(changes) => change({ ...changes, before: undefined })} />
      {result && error && (
        <Notice tone="error" banner>
          {error}
        </Notice>
      )}
      {!result ? (
        <Loading error={error} />
      ) : result.rows.length > 0 ? (
        <div className="scroll sheet" key={before}>
          <RunTable rows={result.rows} />
          <Pager
            before={before}
            next={result.more ? result.rows.at(-1)?.runId : undefined}
            onChange={(last) => change({ before: last })}
          />
        </div>
      ) : isFiltered ? (
        <Empty
          icon={SearchX}
          title="No run matches"
          actions={<Button onClick={() => change(NO_FILTER)}>Show all runs</Button>}
        />
      ) : (
        <Empty icon={Activity} title="No runs yet">
          Open a process and use its Try tab, or call its URL. Each run appears here by itself.
        </Empty>
      )}
    </main>
  );
}
