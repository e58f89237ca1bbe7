import type { ReactNode } from 'react';
import { startsWith } from '../../edit/edit.ts';
import type { Path } from '../../graph/graph.ts';
import type { DraftProblem } from '../../server/check.ts';
import { useForm } from './slot.ts';

export function useProblemsAt(path: Path): DraftProblem[] {
  return useForm().problems.filter((each) => each.path?.length === path.length && startsWith(each.path, path));
}

export function useHasProblemInside(path: Path): boolean {
  return useForm().problems.some((each) => each.path && each.path.length > path.length && startsWith(each.path, path));
}

export function ProblemsAt({ path }: { readonly path: Path }): ReactNode {
  return useProblemsAt(path).map(({ code, column, severity, message }) => (
    <p key={`${code} ${column}`} className="problem-text" data-tone={severity} role="status">
      {message}
    </p>
  ));
}
