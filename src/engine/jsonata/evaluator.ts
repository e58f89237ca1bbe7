import jsonata from 'jsonata';
import { type JsonataNode, walk } from '#compiler/asl/lint/syntax.ts';
import type { Clock } from '../clock.ts';
import type { Pacer } from '../pacer.ts';
import { awsFunctions } from './functions.ts';
import { MAX_DEPTH, Meter } from './meter.ts';
import { extractPaths } from './paths.ts';
import { ITEM_AT, itemAt, shortenPositions } from './positions.ts';

/** Returns a variable's value. `$states.context` takes time to build, and may be left out unless `needsContext`. */
export type LookUp = (name: string, needsContext: boolean) => unknown;

/** A parsed expression. The result is as jsonata gives it. */
export type Expression = (lookUp: LookUp) => Promise<unknown>;

/** jsonata's hooks. Its types allow only text as a name. */
const ENTRY = Symbol.for('jsonata.__evaluate_entry') as unknown as string;
const EXIT = Symbol.for('jsonata.__evaluate_exit') as unknown as string;

/** The prefix of the names that the engine adds to an expression. AWS does not allow it in a machine's variables. */
const OURS = '__';

/** JSONata as AWS runs it. */
export class Evaluator {
  readonly #functions: ReturnType<typeof awsFunctions>;
  readonly #pacer: Pacer;
  /** Metered evaluations run one at a time, so that none is charged for another's time. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(clock: Clock, pacer: Pacer) {
    this.#functions = awsFunctions(clock);
    this.#pacer = pacer;
  }

  parse(source: string): Expression {
    const parsed = jsonata(source);
    shortenPositions(parsed.ast() as JsonataNode);
    parsed.assign(ITEM_AT, itemAt);
    const { containers, unbounded } = survey(parsed.ast() as JsonataNode);
    const paths = extractPaths(parsed.ast() as JsonataNode);
    const variables = survey(parsed.ast() as JsonataNode).variables.filter((name) => !name.startsWith(OURS));
    for (const name of variables) {
      const added = this.#functions.get(name);
      if (added) parsed.registerFunction(name, ...(added as [() => unknown, string]));
    }
    const needsContext = /\$states(?!\.(input|result|errorOutput)\b)/.test(source);
    const evaluate: Expression = async (lookUp) => {
      const bindings: Record<string, unknown> = {};
      for (const name of variables) {
        const value = lookUp(name, needsContext);
        if (value !== undefined) bindings[name] = value;
      }
      for (const path of paths) {
        const value = path.follow(lookUp(path.variable, path.names[0] === 'context'));
        bindings[path.placeholder] = value instanceof Promise ? await value : value;
      }
      return parsed.evaluate(undefined, bindings);
    };
    if (!unbounded) return evaluate;

    let meter: Meter;
    parsed.assign(ENTRY, (node: JsonataNode) => meter.enter(node));
    parsed.assign(EXIT, (_node: JsonataNode, _input: unknown, _frame: unknown, result: unknown) => meter.exit(result));
    return (lookUp) => {
      const result = this.#turn.then(async () => {
        await this.#pacer.pause();
        meter = new Meter(containers);
        return evaluate(lookUp);
      });
      this.#turn = result.catch(() => undefined);
      return result;
    };
  }
}

interface Survey {
  readonly variables: readonly string[];
  readonly containers: ReadonlyMap<JsonataNode, JsonataNode>;
  /** It could exceed one of AWS's limits. Metering slows an evaluation down, so other expressions skip it. */
  readonly unbounded: boolean;
}

function survey(tree: JsonataNode): Survey {
  const variables = new Set<string>();
  const containers = new Map<JsonataNode, JsonataNode>();
  let unbounded = false;
  walk(tree, (node, { depth, focused }) => {
    if (node.type === 'variable') variables.add(String(node.value));
    for (const item of itemsOf(node)) containers.set(item, node);
    const repeats = node.type === 'lambda' || (focused && node.type !== 'name');
    unbounded ||= repeats || depth > MAX_DEPTH || (node.type === 'binary' && node.value === '..');
  });
  return { variables: [...variables], containers, unbounded: unbounded || variables.has('pad') };
}

function itemsOf({ type, value, expressions = [], lhs, group }: JsonataNode): JsonataNode[] {
  const pairs = [...(Array.isArray(lhs) ? (lhs as JsonataNode[][]) : []), ...(group?.lhs ?? [])];
  return [...(type === 'unary' && value === '[' ? expressions : []), ...pairs.flatMap((pair) => pair.slice(1))];
}
