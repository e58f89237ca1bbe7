import type { Mode } from '#model/asl.ts';
import type { Expression } from '#xquery/check/expression.ts';
import { type Emitted, emit } from '../asl/emit.ts';
import type { Context } from './context.ts';
import type { Frame } from './frame.ts';

/** A finished flow: the machine's own, a branch's or an iteration's. */
export interface FinishedFlow extends Emitted {
  readonly ends: boolean;
  readonly raises: readonly string[];
}

/** Lowers a flow in a frame of its own. `build` adds its steps and gives its output. */
export function lowerInner(frame: Frame, outer: Context, build: (context: Context) => Expression): FinishedFlow {
  const outerHandlers = frame.kind === 'distributed' ? [] : [...outer.handlers, ...outer.outerHandlers];
  const context = outer.with({ frame, handlers: [], outerHandlers, finish: undefined });
  return finishFlow(context, build(context), `${outer.step.label} (done)`);
}

export function finishFlow(
  { frame, machine, step: { site } }: Context,
  output: Expression,
  label: string,
  mode?: Mode,
): FinishedFlow {
  frame.flow.end('succeed', { label, named: false, site }, { Output: output });
  const { ends } = frame.flow;
  if (!ends) {
    site.reportKey('endless-loop', {});
    frame.flow.addUnreachableEnd();
  }
  const emitted = emit(frame.flow, machine, mode);
  for (const [name, source] of Object.entries(emitted.sources)) machine.sources.set(name, source);
  return { ...emitted, ends, raises: [...frame.raises] };
}
