import { ERROR_VARIABLES, type Try, type Verbatim } from '../syntax/syntax.ts';
import type { RewriteScope, Tail } from './shapes.ts';
import * as x from './xqueryx.ts';

/** The body of a `try`. fontoxpath cannot catch errors, so it is evaluated as a separate query. */
export interface TryBlock {
  readonly body: Verbatim;
  /** The error codes of each `catch`. */
  readonly codes: readonly (readonly string[])[];
}

/** The variable of an attempt that holds, as an array of frozen items, one of those that it reads. */
export const givenName = (index: number): string => `given·${index}`;

/** The variable that passes `.` into an attempt. */
const FOCUS = 'focus·';
const OUTCOME = 'outcome·';

/**
 * Adds the `try` body to `attempts`, and returns the call to it. `#attempt` returns 0 followed by the items, or the
 * number of the matching `catch` followed by the error's code and description.
 */
export function rewriteTry({ body, catches }: Try, place: RewriteScope, tail: Tail, attempts: TryBlock[]): Verbatim {
  const read = new Set<string>();
  const guarded = tail(body, { ...place, read });
  const outer = [...read].filter((name) => place.variables.has(name));
  for (const name of outer) place.read.add(name);

  const names = place.focused ? [...outer, FOCUS] : outer;
  const unpacked = names.map((name, index) =>
    x.binding('let', name, x.thaw(x.prelude('members', x.variable(givenName(index))))),
  );
  const focused = place.focused ? x.each(x.variable(FOCUS), guarded) : guarded;
  const id = attempts.length;
  attempts.push({
    body: x.freeze(names.length > 0 ? x.flwor(unpacked, focused) : focused),
    codes: catches.map(({ codes }) => codes),
  });

  const part = (position: number): Verbatim => x.filter(x.variable(OUTCOME), x.literal(position));
  const error = ERROR_VARIABLES.map((name, index) => x.binding('let', name, part(index + 2)));
  const variables = new Map([...place.variables, ...ERROR_VARIABLES.map((name) => [name, 'sequence'] as const)]);
  const result = catches.reduce(
    (rest, handler, index) =>
      x.choice(
        x.binary('equalOp', part(1), x.literal(index + 1)),
        x.flwor(error, tail(handler.body, { ...place, variables })),
        rest,
      ),
    x.thaw(x.native('tail', x.variable(OUTCOME))),
  );
  const given = x.sequence(...names.map((name) => x.array(name === FOCUS ? x.CONTEXT : x.variable(name))));
  return x.flwor([x.binding('let', OUTCOME, x.library('#attempt', x.literal(id), given))], result);
}
