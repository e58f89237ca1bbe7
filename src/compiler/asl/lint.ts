import type { Flow, MachineDefinition, Mode, Results, State } from '#model/asl.ts';
import { byteSize } from '#model/json.ts';
import { DEFINITION_BYTES } from '#model/limits.ts';
import { lintShape } from './lint/shape.ts';
import { lintState } from './lint/state.ts';

const NAME_LENGTH = 80;
const VARIABLE = /^\p{ID_Start}\p{ID_Continue}{0,79}$/u;

interface Surroundings {
  readonly mode: Mode;
  readonly language: MachineDefinition['QueryLanguage'];
  /** The variables that the flows around this one assign. */
  readonly outer: ReadonlySet<string>;
  /** The outer variables that are outside an enclosing Distributed Map, and so cannot be read. */
  readonly hidden: ReadonlySet<string>;
  /** The state names and Map labels met so far in the whole machine. */
  readonly names: Set<string>;
  readonly labels: Set<string>;
}

/** Finds what AWS would reject in a machine, or what cannot work in it. Returns one sentence per error. */
export function lintMachine(definition: MachineDefinition, mode: Mode): string[] {
  const misshapen = lintShape(definition);
  if (misshapen.length > 0) return misshapen;
  const errors = lintFlow(definition, {
    mode,
    language: definition.QueryLanguage,
    outer: new Set(),
    hidden: new Set(),
    names: new Set(),
    labels: new Set(),
  });
  return byteSize(definition) > DEFINITION_BYTES ? [...errors, 'The definition is larger than 1 MB.'] : errors;
}

function lintFlow(flow: Flow, around: Surroundings): string[] {
  const states = Object.entries(flow.States);
  const outer = new Set([...around.outer, ...states.flatMap(([, state]) => assignedBy(state))]);
  const inStates = states.flatMap(([name, state]) => {
    const errors = [...lintNames(name, state, around), ...lintState(state, around.mode, around.hidden)];
    if (!(state.QueryLanguage ?? around.language)) errors.push('its QueryLanguage is not JSONata');
    return [...errors.map((error) => `State "${name}": ${error}.`), ...lintInner(state, { ...around, outer })];
  });
  return [...lintTransitions(flow), ...inStates];
}

function lintInner(state: State, around: Surroundings): string[] {
  if (state.Type === 'Parallel') return state.Branches.flatMap((branch) => lintFlow(branch, around));
  if (state.Type !== 'Map') return [];
  const mode = state.ItemProcessor.ProcessorConfig?.ExecutionType;
  return lintFlow(state.ItemProcessor, mode ? { ...around, mode, hidden: around.outer } : around);
}

function lintNames(name: string, state: State, { names, labels, outer }: Surroundings): string[] {
  const errors: string[] = [];
  if (name === '' || [...name].length > NAME_LENGTH) errors.push(`a name has 1 to ${NAME_LENGTH} characters`);
  if (names.has(name)) errors.push('another state has the same name');
  names.add(name);
  if (state.Type === 'Map' && state.Label !== undefined) {
    if (labels.has(state.Label)) errors.push('another Map has the same Label');
    labels.add(state.Label);
  }
  for (const variable of new Set(assignedBy(state))) {
    if (variable === 'states' || !VARIABLE.test(variable)) errors.push(`"${variable}" cannot name a variable`);
    if (outer.has(variable)) errors.push(`it assigns $${variable}, which an outer scope assigns`);
  }
  return errors;
}

function lintTransitions({ StartAt: start, States: states }: Flow): string[] {
  const byName = new Map(Object.entries(states));
  if (!byName.has(start)) return [`StartAt names "${start}", which is no state of its flow.`];
  const errors: string[] = [];
  const reached = new Set([start]);
  for (const name of reached) {
    for (const { Next: next } of exitsOf(byName.get(name) as State)) {
      if (next === undefined) continue;
      if (byName.has(next)) reached.add(next);
      else errors.push(`State "${name}": it goes on to "${next}", which is no state of its flow.`);
    }
  }
  for (const name of byName.keys()) if (!reached.has(name)) errors.push(`State "${name}": nothing leads to it.`);
  const ends = (state: State): boolean => state.Type === 'Succeed' || state.Type === 'Fail' || 'End' in state;
  return [...byName.values()].some(ends) ? errors : [...errors, `The flow from "${start}" has no end.`];
}

/** The ways out of a state, each with what it assigns. */
function exitsOf(state: State): (Results & { Next?: string | undefined })[] {
  if (state.Type === 'Succeed' || state.Type === 'Fail') return [];
  if (state.Type === 'Choice') return [...state.Choices, { ...state, Next: state.Default }];
  return [state, ...('Catch' in state ? (state.Catch ?? []) : [])];
}

function assignedBy(state: State): string[] {
  return exitsOf(state).flatMap((exit) => Object.keys(exit.Assign ?? {}));
}
