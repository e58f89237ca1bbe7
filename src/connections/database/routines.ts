import { groupBy } from '#model/collections.ts';
import { FaultError } from '#model/fault.ts';
import { matchName } from '#model/names.ts';
import type { Driver, Routine, RoutineParameter } from './driver.ts';
import type { Cell, DatabaseColumn } from './session.ts';
import { columnOf } from './tables.ts';

/** The overloads among the rows of `Catalogue.routines`. */
export function routinesOf(rows: readonly Cell[][], driver: Driver): Routine[] {
  const overloads = groupBy(rows, (row) => JSON.stringify(row.slice(0, 5)));
  return [...overloads.values()].map((own) => {
    const [, schema, parent, name, isFunction] = own[0] ?? [];
    const returned = own.find((row) => row[5] === 'return');
    return {
      target: [schema, parent, name].flatMap((part) => (part ? [driver.quote(part)] : [])).join('.'),
      isFunction: isFunction === '1',
      returns: returned && columnOf(returned.slice(7), driver.catalogue),
      parameters: own
        .filter((row) => row[5] !== null && row !== returned)
        .map((row) => ({
          ...columnOf(row.slice(7), driver.catalogue),
          direction: row[5] as RoutineParameter['direction'],
          optional: row[6] === '1',
        })),
    };
  });
}

/** The overload that accepts these named or positional arguments, with the parameter that each one maps to. */
export function chooseRoutine(
  name: string,
  routines: readonly Routine[],
  args: readonly string[] | number,
): { routine: Routine; meant: RoutineParameter[] } {
  if (routines.length === 0)
    throw new FaultError('Database.Failed', `There is no procedure or function "${name}" that this user may see.`);
  const fitting = routines.flatMap((routine) => {
    const inputs = inputsOf(routine);
    const names = routine.parameters.map((parameter) => parameter.name);
    const found =
      typeof args === 'number'
        ? Array.from({ length: args }, (_, index) => inputs[index])
        : args.map((arg) => routine.parameters[names.indexOf(matchName(arg.replace(/^@/, ''), names) ?? '\0')]);
    const meant = found.filter((parameter) => parameter !== undefined);
    const complete = inputs.every((input) => input.optional || input.direction === 'inout' || meant.includes(input));
    return complete && meant.length === found.length ? [{ routine, meant, left: inputs.length - meant.length }] : [];
  });
  const [best, next] = fitting.sort((a, b) => a.left - b.left);
  if (best && best.left !== next?.left) return best;
  const takes = routines.map(
    (routine) =>
      `(${inputsOf(routine)
        .map((input) => `${input.name} ${input.native}`.trim())
        .join(', ')})`,
  );
  const given = typeof args === 'number' ? `${args} arguments` : `(${args.join(', ')})`;
  const advice = best ? ' Several fit, so call it through "query" with casts.' : '';
  throw new FaultError('Input.Invalid', `${name} takes ${takes.join(' or ')}, and was given ${given}.${advice}`);
}

function inputsOf({ parameters }: Routine): RoutineParameter[] {
  return parameters.filter(({ direction }) => direction !== 'out');
}

export function outputsOf({ parameters }: Routine): RoutineParameter[] {
  return parameters.filter(({ direction }) => direction !== 'in');
}

export function resultColumns(routine: Routine): DatabaseColumn[] {
  return [{ type: 'text', ...routine.returns, name: 'Return_Value' }, ...outputsOf(routine)];
}
