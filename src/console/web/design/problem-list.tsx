import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { DraftProblem } from '../../server/check.ts';
import { definitionLink, fileLink } from '../shell/project.ts';
import { Badge, TONE_ICONS } from '../ui/feedback.tsx';
import { formatCount } from '../ui/format.ts';

interface ProblemsProps {
  readonly problems: readonly DraftProblem[];
  /** The file that is open, which need not be named. */
  readonly here?: string;
  /** Where a problem leads. Default: to its line. */
  linkOf?(problem: DraftProblem): string | undefined;
}

/** A project that was just imported can have thousands. */
const MAX_SHOWN = 200;

export function ProblemList({ problems, here, linkOf }: ProblemsProps): ReactNode {
  return (
    <ul className="problem-list" aria-label="Problems">
      {problems.slice(0, MAX_SHOWN).map((problem) => {
        const { file, line, column, code, severity, message, within } = problem;
        const Icon = TONE_ICONS[severity];
        return (
          <li key={`${file} ${line} ${column} ${code}`} data-tone={severity}>
            <Link href={linkOf?.(problem) ?? (within ? definitionLink(within, { line, file }) : fileLink(file, line))}>
              <Icon aria-label={severity} />
              <span className="grow">{message}</span>
              <span className="problem-place" title={file}>
                {file === here ? 'line ' : `${file.split('/').at(-1)}:`}
                {line}
              </span>
            </Link>
          </li>
        );
      })}
      {problems.length > MAX_SHOWN && (
        <li className="hint padded">
          And {problems.length - MAX_SHOWN} more. <code>stepgate check</code> lists them all.
        </li>
      )}
    </ul>
  );
}

/** How many errors and warnings there are: with their nouns or, if `terse`, the worse of them as a number. */
export function ProblemCounts({ problems, terse }: ProblemsProps & { readonly terse?: boolean }): ReactNode {
  const found = (['error', 'warning'] as const)
    .map((severity) => ({ severity, number: problems.filter((each) => each.severity === severity).length }))
    .filter(({ number }) => number > 0);
  return found.slice(0, terse ? 1 : 2).map(({ severity, number }) => (
    <Badge key={severity} tone={severity} icon={TONE_ICONS[severity]}>
      {terse ? number : formatCount(number, severity)}
    </Badge>
  ));
}

/** The list below the editor. It is hidden while there are no problems. */
export function ProblemTray(props: ProblemsProps): ReactNode {
  const { problems } = props;
  if (problems.length === 0) return undefined;
  return (
    <details className="tray" open={problems.some(({ severity }) => severity === 'error')}>
      <summary>
        <ChevronRight /> Problems <ProblemCounts problems={problems} />
      </summary>
      <ProblemList {...props} />
    </details>
  );
}
