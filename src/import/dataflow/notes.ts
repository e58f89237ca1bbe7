export type FlowCause =
  | 'missing-dependency'
  | 'unsupported-transformation'
  | 'unconverted-formula'
  | 'pasted-sql'
  | 'vendor-data'
  | 'session-command'
  | 'file-layout'
  | 'workflow-task'
  | 'invalid-mapping'
  | 'design-parameter'
  | 'null-comparison'
  | 'unused-ports'
  | 'works-differently';

export interface FlowNote<Because = FlowCause> {
  readonly cause: Because;
  readonly text: string;
  /** Behaviour is lost or left to do. In a mapping, this adds a `todo` step. */
  readonly gap: boolean;
}

export function gap(cause: FlowCause, text: string): FlowNote {
  return { cause, text, gap: true };
}

export function remark(cause: FlowCause, text: string): FlowNote {
  return { cause, text, gap: false };
}

/** The gap, as a list, if `condition` holds. */
export function gapIf(condition: unknown, cause: FlowCause, text: string): FlowNote[] {
  return condition ? [gap(cause, text)] : [];
}
