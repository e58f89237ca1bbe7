import { Activity, BookOpen, FolderOpen, type LucideIcon, Mail, Moon, Sun, Unplug, Workflow } from 'lucide-react';
import type { ComponentType } from 'react';
import { type ReactNode, useEffect, useLayoutEffect, useState } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { useCall } from '../api.ts';
import { Design } from '../design/design.tsx';
import { FilesPage } from '../monitor/files-page.tsx';
import { OutboxPage } from '../monitor/outbox-page.tsx';
import { RunPage } from '../monitor/run-page.tsx';
import { RunsPage } from '../monitor/runs-page.tsx';
import { PortalPage } from '../portal/portal-page.tsx';
import { Empty, Loading, Notice } from '../ui/feedback.tsx';
import { ErrorBoundary } from './boundary.tsx';
import { useChanges } from './changes.tsx';
import { ProjectContext } from './project.ts';

interface Section {
  readonly label: string;
  readonly icon: LucideIcon;
  /** The link of its navigation item, and the prefix of its pages' paths. */
  readonly path: string;
  /** By route, under `/console`: `/runs/:id`. */
  readonly pages: Readonly<Record<string, ComponentType>>;
}

const SECTIONS: readonly Section[] = [
  { label: 'Design', icon: Workflow, path: '/', pages: { '/': Design, '/definition': Design, '/source': Design } },
  { label: 'Runs', icon: Activity, path: '/runs', pages: { '/runs': RunsPage, '/runs/:id': RunPage } },
  { label: 'Outbox', icon: Mail, path: '/outbox', pages: { '/outbox': OutboxPage } },
  { label: 'Files', icon: FolderOpen, path: '/files', pages: { '/files': FilesPage } },
  { label: 'API', icon: BookOpen, path: '/portal', pages: { '/portal': PortalPage } },
];

/** The navigation bar, and the page that the URL names. */
export function Shell(): ReactNode {
  const { result: project, error } = useCall('overview', {}, { on: 'project' });
  const { connected } = useChanges();
  const [location] = useLocation();
  const current = SECTIONS.findLast(({ path }) => location.startsWith(path));
  useEffect(() => {
    document.title = [current?.label, project?.name ?? 'Stepgate'].filter(Boolean).join(' · ');
  }, [current, project]);

  return (
    <div className="shell">
      <nav className="rail" aria-label="Sections">
        <img className="rail-logo" src="/console/assets/icon.svg" alt="Stepgate" />
        {SECTIONS.map(({ path, label, icon: Icon }) => (
          <Link key={path} href={path} className="rail-item" aria-current={path === current?.path ? 'page' : undefined}>
            <Icon />
            {label}
          </Link>
        ))}
        <span className="grow" />
        {project && (
          <span className="rail-environment" title="The environment">
            {project.environment}
          </span>
        )}
        <ThemeSwitch />
      </nav>
      <div className="shell-body">
        {!connected && (
          <Notice tone="warning" icon={Unplug} banner>
            The connection to <code>stepgate serve</code> is lost. This page reconnects when it is back.
          </Notice>
        )}
        {project ? (
          <ProjectContext value={project}>
            <ErrorBoundary resetOn={location}>
              <Switch>
                {SECTIONS.flatMap(({ pages }) => Object.entries(pages)).map(([path, Page]) => (
                  <Route key={path} path={path}>
                    <Page />
                  </Route>
                ))}
                <Empty title="There is no such page" />
              </Switch>
            </ErrorBoundary>
          </ProjectContext>
        ) : (
          <Loading error={error} />
        )}
      </div>
    </div>
  );
}

const KEY = 'stepgate.theme';

/** Follows the system's theme until the user chooses one. */
function ThemeSwitch(): ReactNode {
  const [chosen, setChosen] = useState(() => localStorage.getItem(KEY));
  const isDark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  const flip = (): void => {
    localStorage.setItem(KEY, isDark ? 'light' : 'dark');
    setChosen(localStorage.getItem(KEY));
  };
  return (
    <button
      type="button"
      className="rail-item"
      onClick={flip}
      aria-label={`Switch to the ${isDark ? 'light' : 'dark'} theme`}
    >
      {isDark ? <Sun /> : <Moon />}
    </button>
  );
}
