import type * as asl from '#model/asl.ts';
import { mapValues } from '#model/collections.ts';
import type { Json } from '#model/json.ts';
import type { StateSource } from '#model/manifest.ts';
import { type Expression, literal } from '#xquery/check/expression.ts';
import { after, sideBySide } from './bindings.ts';
import { type Binding, type Edge, type EndNode, exitsOf, type GraphNode, type WorkNode } from './graph.ts';
import { ITERATION_INPUT } from './inline-map.ts';
import type { Liveness } from './liveness.ts';
import type { UniqueNames } from './names.ts';

/** Writes a fused graph as ASL, one state for each node. */
export class AslWriter {
  /** Naming a node queues it to be written. */
  private readonly named = new Map<GraphNode, string>();

  constructor(
    private readonly first: GraphNode,
    private readonly stateNames: UniqueNames,
    private readonly liveAt: Liveness,
    /** Variables that are never assigned: each expression that reads one begins by binding it. */
    private readonly fixed: readonly Binding[],
  ) {}

  write(): { flow: asl.Flow; sources: [string, StateSource][] } {
    const StartAt = this.nameOf(this.first);
    const states: [string, asl.State][] = [];
    const sources: [string, StateSource][] = [];
    for (const [node, name] of this.named) {
      states.push([name, this.state(node)]);
      sources.push([name, sourceOf(node)]);
    }
    return { flow: { StartAt, States: Object.fromEntries(states) }, sources };
  }

  private nameOf(node: GraphNode): string {
    const name = this.named.get(node) ?? (node.kind === 'work' ? node.name : this.stateNames.claim(node.origin));
    this.named.set(node, name);
    return name;
  }

  private state(node: GraphNode): asl.State {
    const value = (expression: Expression): Json => render(this.withItem(after(node.before, expression)));
    switch (node.kind) {
      case 'pass':
        return { Type: 'Pass', ...this.leave(node, node.next) };
      case 'choice': {
        const Choices = node.rules.map(({ condition, edge }) => ({
          Condition: embed(this.withItem(after(node.before, condition))),
          ...this.leave(node, edge),
        }));
        const { Next: Default, ...otherwise } = this.leave(node, node.next);
        return { Type: 'Choice', Choices, ...otherwise, Default };
      }
      case 'work': {
        const Catch = node.catchers.map(({ errors, edge }) => ({
          ErrorEquals: [...errors],
          ...this.leave(node, edge),
        }));
        const output = finalOutput(node);
        const onward = output
          ? { Output: renderOutput(this.withItem(output)), End: true as const }
          : this.leave(node, node.next);
        return { ...node.state(mapValues(node.inputs, value)), ...(Catch.length > 0 && { Catch }), ...onward };
      }
      case 'succeed':
        return { Type: 'Succeed', Output: renderOutput(this.withItem(outputOf(node))) };
      case 'fail':
        return { Type: 'Fail', ...mapValues(node.inputs, value) };
    }
  }

  private leave(node: GraphNode, edge: Edge): asl.Results & { Next: string } {
    const live = this.liveAt(edge.to);
    const values = Object.entries(sideBySide([...node.before, ...edge.bindings], live));
    // Data that overflowed a state would overflow its catcher too.
    const isCaughtForGood = node.kind === 'work' && edge !== node.next && edge.to.kind === 'fail';
    const kept = values.filter(([variable]) => !isCaughtForGood || live.has(variable));
    const Assign = mapValues(Object.fromEntries(kept), (each) => render(this.withItem(each)));
    return { ...(kept.length > 0 && { Assign }), ...this.handOn(node, edge), Next: this.nameOf(edge.to) };
  }

  /**
   * Values are passed in variables, and an iteration's item as its input. Any other input or result would only fill the
   * history.
   */
  private handOn(node: GraphNode, edge: Edge): Pick<asl.Results, 'Output'> {
    const live = this.liveAt(edge.to);
    if (this.fixed.some(({ variable, value }) => value.code.startsWith(ITERATION_INPUT) && live.has(variable))) {
      return node.kind === 'work' ? { Output: `{% ${ITERATION_INPUT} %}` } : {};
    }
    const holdsData = node.kind === 'work' ? edge === node.next : node === this.first;
    return holdsData ? { Output: {} } : {};
  }

  private withItem(expression: Expression): Expression {
    return after(this.fixed, expression);
  }
}

const mayFail = ({ value }: Binding): boolean => value.fallible;

function outputOf(end: EndNode): Expression {
  return after(end.before, end.inputs.Output ?? literal({}), mayFail);
}

/** The flow's output, if the work is its last state. */
function finalOutput({ before, next }: WorkNode): Expression | undefined {
  if (next.to.kind !== 'succeed') return undefined;
  const output = outputOf(next.to);
  return output.fallible ? undefined : after([...before, ...next.bindings], output, mayFail);
}

function sourceOf(node: GraphNode): StateSource {
  const { site } = node.origin;
  const exits = exitsOf(node).map(([name, { steps, to }]) => {
    const takesEnd = name === 'next' && node.kind === 'work' && finalOutput(node);
    return [name, takesEnd ? [...steps, ...to.steps] : steps];
  });
  return { file: site.file.name, line: site.line, steps: node.steps, exits: Object.fromEntries(exits) };
}

/** Renders an expression in ASL: as plain JSON wherever neither AWS nor a validator could misread that. */
function render(expression: Expression): Json {
  const { constant, members } = expression;
  if (constant && !/\{%|%\}|\.\$"|[[,]\[/.test(JSON.stringify(constant.value))) return constant.value;
  if (members && !Object.keys(members).some((key) => key.endsWith('.$'))) return mapValues(members, render);
  return embed(expression);
}

/** Validators take an `Output` only as an object or an expression. */
function renderOutput(output: Expression): Json {
  return output.type.type === 'object' && output.constant?.value !== null ? render(output) : embed(output);
}

function embed({ code }: Expression): string {
  return `{% ${code} %}`;
}
