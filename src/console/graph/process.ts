import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { describeStep } from './captions.ts';
import { type Graph, type GraphEdge, type GraphNode, inShort, keysOf, listAt, type Path, pick } from './graph.ts';

/** An edge that has not yet found the next step. Nothing where the run cannot go on. */
type Way = Omit<GraphEdge, 'to'> | undefined;

const GROUPS = ['forEach', 'parallel', 'do'];
const DEAD_ENDS = ['jump', 'throw', 'rethrow', 'end'];

export function processGraph(process: JsonObject): Graph {
  const drawing = new Drawing();
  const start = { title: 'Start', detail: describeStart(process) };
  drawing.flow(
    process,
    'steps',
    { id: '$start', ...start },
    { id: '$end', title: 'End', detail: keysOf(process.output) },
  );
  if (process.onFailure) {
    drawing.flow(process, 'onFailure', { id: '$failure', title: 'On failure' }, { id: '$failed', title: 'Failed' });
  }
  return drawing;
}

function describeStart({ triggers, input }: JsonObject): string {
  const starts = listAt(triggers).map((each) => pick(each, 'schedule', 'subscribe', 'file'));
  return starts.join(', ') || keysOf(input);
}

type Terminal = Pick<GraphNode, 'id' | 'title' | 'detail'>;

class Drawing implements Graph {
  readonly nodes: GraphNode[] = [];
  readonly edges: GraphEdge[] = [];
  private named = new Map<string, string>();
  private jumps: { readonly from: string; readonly name: string; readonly label?: string }[] = [];

  flow(process: JsonObject, key: string, first: Terminal, last: Terminal): void {
    [this.named, this.jumps] = [new Map(), []];
    this.nodes.push({ ...first, shape: 'terminal', kind: first.id.slice(1) });
    const way = this.steps(process[key], [key], { from: first.id, kind: 'next' });
    if (way) this.nodes.push({ ...last, shape: 'terminal', kind: last.id.slice(1) });
    this.lead(way, last.id);
    for (const { name, ...jump } of this.jumps) {
      const to = this.named.get(name);
      if (to) this.edges.push({ ...jump, to, kind: 'jump' });
    }
  }

  private steps(list: Json | undefined, path: Path, entry: Way, parent?: string): Way {
    return listAt(list).reduce<Way>(
      (way, step, index) => {
        const onward = this.step(isObject(step) ? step : {}, [...path, index], way, parent);
        return onward && { ...onward, slot: [...path, index + 1] };
      },
      entry && { ...entry, slot: [...path, 0] },
    );
  }

  private step(step: JsonObject, path: Path, entry: Way, parent?: string): Way {
    const id = path.join('.');
    const caption = describeStep('step', step);
    const { kind } = caption;
    const shape = GROUPS.includes(kind) || Array.isArray(step.steps) ? 'group' : 'step';
    this.nodes.push({ id, shape, ...caption, note: describeGuards(step), parent, path });
    this.lead(entry, id);
    if (typeof step.name === 'string') this.named.set(step.name, id);
    if (kind === 'jump') {
      this.jumps.push({
        from: id,
        name: inShort(step.jump),
        label: step.max ? `at most ${inShort(step.max)} times` : undefined,
      });
    }

    if (shape === 'group') this.inside(step, kind, path);
    const own: Way[] = DEAD_ENDS.includes(kind) ? [] : [{ from: id, kind: 'next' }];
    const ways = kind === 'decide' ? this.branches(step, path, parent) : own;
    const handled = objectsAt(step.catch).map((handler, index) => {
      const fault: Way = { from: id, kind: 'fault', label: inShort(handler.fault) || 'any fault' };
      return this.steps(handler.steps, [...path, 'catch', index, 'steps'], fault, parent);
    });
    if (kind !== 'decide' && !handled.some(Boolean)) return own[0];
    return this.meet([...ways, ...handled], `$after.${id}`, parent);
  }

  private branches(step: JsonObject, path: Path, parent?: string): Way[] {
    const from = path.join('.');
    const branches = objectsAt(step.decide);
    const ways = branches.map((branch, index) => {
      const [key, label] =
        'otherwise' in branch ? ['otherwise', 'otherwise'] : ['steps', inShort(branch.when) || 'when …'];
      return this.steps(branch[key], [...path, 'decide', index, key], { from, kind: 'branch', label }, parent);
    });
    return branches.some((branch) => 'otherwise' in branch)
      ? ways
      : [...ways, { from, kind: 'branch', label: 'otherwise' }];
  }

  private inside(step: JsonObject, kind: string, path: Path): void {
    const group = path.join('.');
    const from = this.junction(`$in.${group}`, group);
    const ways =
      kind === 'parallel'
        ? objectsAt(step.parallel).map((branch, index) => {
            const entry: Way = { from, kind: 'branch', label: inShort(branch.name) || `branch ${index + 1}` };
            return this.steps(branch.steps, [...path, kind, index, 'steps'], entry, group);
          })
        : [kind === 'do' ? 'do' : 'steps'].map((key) =>
            this.steps(step[key], [...path, key], { from, kind: 'next' }, group),
          );
    const last = this.meet(ways, `$out.${group}`, group);
    if (last && kind === 'forEach') this.edges.push({ from: last.from, to: from, kind: 'loop' });
  }

  private meet(ways: readonly Way[], id: string, parent?: string): Way {
    if (!ways.some(Boolean)) return undefined;
    this.junction(id, parent);
    for (const way of ways) this.lead(way, id);
    return { from: id, kind: 'next' };
  }

  private junction(id: string, parent?: string): string {
    this.nodes.push({ id, shape: 'junction', kind: 'junction', title: '', parent });
    return id;
  }

  private lead(way: Way, to: string): void {
    if (way) this.edges.push({ ...way, to });
  }
}

function objectsAt(value: Json | undefined): JsonObject[] {
  return listAt(value).map((each) => (isObject(each) ? each : {}));
}

function describeGuards({ retry, timeout }: JsonObject): string {
  const attempts = isObject(retry) && `${inShort(retry.attempts ?? 3)} attempts`;
  return [attempts, timeout && `within ${inShort(timeout)}`].filter(Boolean).join(', ');
}
