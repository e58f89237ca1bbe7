import { ANY, INTEGER, listOf } from '#model/fields.ts';
import { around, type Expression, literal, record } from '#xquery/check/expression.ts';
import type { Context } from './context.ts';
import type { Slot } from './frame.ts';

/** The counters that tell one visit to a step from another, outermost first. `Effect` says what each list means. */
export interface Counters {
  readonly at: readonly Slot[];
  readonly lap: readonly Slot[];
  readonly pass: readonly Slot[];
}

export function counting(context: Context, list: keyof Counters, counter: Slot): Context {
  const { counters } = context;
  return context.with({ counters: { ...counters, [list]: [...counters[list], counter] } });
}

export interface EffectOptions {
  /** It writes to the stage. */
  readonly staged?: boolean;
  /** It is mail or a message, which cannot undo what another step did. */
  readonly notifies?: boolean;
  /** It starts a run that changes nothing. */
  readonly harmless?: boolean;
}

/** The `Effect` of the current step, by which its function finds what earlier attempts have recorded. */
export function effectOf(context: Context, { staged, notifies, harmless }: EffectOptions = {}): Expression {
  const { machine, frame, counters, step } = context;
  machine.effects++;
  machine.hasEffects ||= !harmless;
  machine.compensates ||= context.caught !== undefined && !notifies && !harmless;
  const list = (slots: readonly Slot[]): Expression => {
    const counts = slots.map((slot) => frame.read(slot));
    return slots.length === 0
      ? literal([])
      : around(counts, `[${counts.map(({ code }) => code).join(', ')}]`, listOf(INTEGER));
  };
  const { at, lap, pass } = counters;
  return record({
    journal: frame.read({ name: 'journal', frame: frame.root, type: ANY, path: ['journal'], optional: true }),
    ...(at.length > 0 && { at: list(at) }),
    ...(lap.length > 0 && { lap: list(lap) }),
    ...((pass.length > 0 || step.common.retry) && { pass: list(pass) }),
    ...(staged && { staged: literal(true) }),
  });
}
