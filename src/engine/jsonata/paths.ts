import jsonata from 'jsonata';
import { type JsonataNode, walk } from '#compiler/asl/lint/syntax.ts';
import { isObject } from '#model/json.ts';
import { isPlain } from './positions.ts';

/** Stands for `$states.context.Execution.Input`, so that reading it does not build the whole context. */
export const EXECUTION_INPUT = '__executionInput';

/** A variable and the names after it, such as `$row.address.city`. */
export class Path {
  /** The variable that has taken its place in the expression. No variable of a machine can have this name. */
  readonly placeholder: string;
  readonly variable: string;
  readonly names: readonly string[];
  #whole: jsonata.Expression | undefined;

  constructor(placeholder: string, steps: readonly string[]) {
    const isInput = steps.slice(0, 4).join('\n') === 'states\ncontext\nExecution\nInput';
    this.placeholder = placeholder;
    this.variable = isInput ? EXECUTION_INPUT : (steps[0] as string);
    this.names = steps.slice(isInput ? 4 : 1);
  }

  /** Evaluates the path from the variable's value. Only a path through a list is left to jsonata. */
  follow(start: unknown): unknown | Promise<unknown> {
    let value = start;
    for (const name of this.names) {
      if (Array.isArray(value)) {
        this.#whole ??= jsonata(['$start', ...this.names.map((each) => `\`${each}\``)].join('.'));
        return this.#whole.evaluate(undefined, { start });
      }
      value = isObject(value) ? value[name] : undefined;
    }
    return value;
  }
}

/** jsonata creates several promises for each step of a path. This replaces simple paths with variables. */
export function extractPaths(tree: JsonataNode): Path[] {
  const found: JsonataNode[] = [];
  const local = new Set<unknown>(['', '$']);
  walk(tree, (node) => {
    for (const name of boundBy(node)) local.add(name);
    if (isPlainPath(node)) found.push(node);
  });
  return found
    .filter(({ steps }) => !local.has(steps?.[0]?.value))
    .map((node, index) => {
      const path = new Path(`__path${index}`, node.steps?.map(({ value }) => String(value)) ?? []);
      Object.assign(node, { type: 'variable', value: path.placeholder });
      Reflect.deleteProperty(node, 'steps');
      return path;
    });
}

function isPlainPath({ type, steps: [first, ...rest] = [], ...more }: JsonataNode): boolean {
  const isName = (step: JsonataNode): boolean => isPlain(step, 'name') && !String(step.value).includes('`');
  return type === 'path' && Object.keys(more).length === 0 && isPlain(first, 'variable') && rest.every(isName);
}

/** The variables that an expression binds itself. */
function boundBy({ type, lhs, arguments: parameters = [], focus, index, stages = [] }: JsonataNode): unknown[] {
  if (type === 'bind') return [(lhs as JsonataNode).value];
  if (type === 'lambda') return parameters.map(({ value }) => value);
  return [focus, index, ...stages.map(({ value }) => value)];
}
