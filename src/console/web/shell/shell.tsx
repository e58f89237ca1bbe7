import { Unplug } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { useCall } from '../api.ts';
import { SECTIONS } from '../sections.ts';
import { Empty, Loading, Notice } from '../ui/feedback.tsx';
import { Boundary } from './boundary.tsx';
import { useChanges } from './changes.tsx';
import { ProjectContext } from './project.ts';
import { ThemeSwitch } from './theme.tsx';

/** The rail of sections, and the page that the address names. */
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
            The connection to <code>stepgate serve</code> is lost. This page goes on by itself when it is back.
          </Notice>
        )}
        {project ? (
          <ProjectContext value={project}>
            <Boundary resetOn={location}>
              <Switch>
                {SECTIONS.flatMap(({ pages }) => Object.entries(pages)).map(([path, Page]) => (
                  <Route key={path} path={path}>
                    <Page />
                  </Route>
                ))}
                <Empty title="There is no such page" />
              </Switch>
            </Boundary>
          </ProjectContext>
        ) : (
          <Loading error={error} />
        )}
      </div>
    </div>
  );
}
