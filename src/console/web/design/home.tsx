import { CircleCheck, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { DRAWN_KINDS } from '../../graph/of-definition.ts';
import { definitionLink, useProject } from '../shell/project.ts';
import { Button } from '../ui/button.tsx';
import { Badge } from '../ui/feedback.tsx';
import { formatCount, humanise } from '../ui/format.ts';
import { DefinitionIcon } from '../ui/icons.tsx';
import { PageHeader, Prose } from '../ui/page.tsx';
import { CREATABLE, type Creatable } from './create.tsx';
import { ProblemCounts, ProblemList } from './problem-list.tsx';

interface HomeProps {
  onCreate(kind: Creatable): void;
}

/** The project at a glance: its problems, and what can be run. */
export function HomePage({ onCreate }: HomeProps): ReactNode {
  const { name, folder, definitions, problems } = useProject();
  const isEmpty = problems.length === 0 && definitions.every(({ kind }) => kind === 'project');
  const errorsFirst = problems.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return (
    <>
      <PageHeader title={name} subtitle={`${formatCount(definitions.length, 'definition')} in ${folder}`}>
        {problems.length === 0 && !isEmpty && (
          <Badge tone="success" icon={CircleCheck}>
            No problems
          </Badge>
        )}
        <Button look="primary" icon={Plus} onClick={() => onCreate('process')}>
          New
        </Button>
      </PageHeader>
      <div className="scroll">
        <div className="home">
          {isEmpty && <Welcome onCreate={onCreate} />}
          {problems.length > 0 && (
            <section>
              <h2>
                Problems <ProblemCounts problems={problems} />
              </h2>
              {errorsFirst[0]?.severity === 'error' && (
                <p className="muted">Until the errors are fixed, saved changes do not run.</p>
              )}
              <div className="card">
                <ProblemList problems={errorsFirst} />
              </div>
            </section>
          )}
          {DRAWN_KINDS.map((kind) => {
            const entries = definitions.filter((each) => each.kind === kind);
            if (entries.length === 0) return undefined;
            return (
              <section key={kind}>
                <h2>
                  {kind === 'process' ? 'Processes' : `${humanise(kind)}s`} <Badge>{entries.length}</Badge>
                </h2>
                <div className="choices">
                  {entries.map((entry) => (
                    <Link
                      key={`${entry.file} ${entry.line}`}
                      className="choice"
                      href={definitionLink(entry, { file: entry.file })}
                    >
                      <DefinitionIcon of={entry} tile />
                      <span>
                        <strong>{entry.name}</strong>
                        <small>
                          <Prose text={entry.description ?? entry.file} />
                        </small>
                      </span>
                    </Link>
                  ))}
                </div>
              </section>
            );
          })}
        </div>
      </div>
    </>
  );
}

function Welcome({ onCreate }: HomeProps): ReactNode {
  return (
    <section className="welcome">
      <img src="/console/assets/icon.svg" alt="" />
      <h2>Begin with a process</h2>
      <p className="muted">
        What you draw here is saved as YAML in the project's folder, and what you write there shows up here.
      </p>
      <div className="choices">
        {(Object.keys(CREATABLE) as Creatable[]).map((kind) => (
          <button key={kind} type="button" className="choice" onClick={() => onCreate(kind)}>
            <DefinitionIcon of={{ kind }} tile />
            <span>
              <strong>New {kind}</strong> <small>{CREATABLE[kind].means}</small>
            </span>
          </button>
        ))}
      </div>
      <p className="hint">
        Coming from Informatica? <code>stepgate import</code> turns an export into definitions.
      </p>
    </section>
  );
}
