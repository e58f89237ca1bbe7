import type { Element } from 'slimdom';
import { own } from '#model/names.ts';
import { all, attribute, first, textAt } from '../../elements.ts';
import { Names } from '../../names.ts';
import { type ConvertedStep, todo, type WrittenStep } from '../../steps.ts';
import { assignment } from './assignment.ts';
import { service } from './calls.ts';
import { conditionOf } from './conditions.ts';
import { end, milestone, receive, throwFault, wait } from './control.ts';
import { withEvents } from './events.ts';
import { idsOf, isInward, nextOf, nodesOf, titleOf, workOf } from './nodes.ts';
import { create } from './records.ts';
import type { ProcessScope } from './scope.ts';
import { subprocess } from './subprocess.ts';

const WORKS: Readonly<Record<string, (element: Element, scope: ProcessScope) => ConvertedStep>> = {
  service,
  subflow: subprocess,
  create,
  receive,
};

const PLAIN: Readonly<Record<string, (element: Element, scope: ProcessScope) => WrittenStep[]>> = {
  assignment,
  wait,
  throw: throwFault,
  milestone,
  end,
  start: () => [],
  empty: () => [],
};

/** What the designer calls a step that nobody has named. */
const DEFAULT_TITLE =
  /^(Assignment to .*|(Assignment|Decision|Parallel Paths?|Start|End|Wait|Throw( Error)?|Milestone|Jump|Service|Create|Receive|Sub(process|taskflow)|(Data|Notification|Command|File Watch|Ingestion) Task)[ _]?\d*)$/i;

/** Turns the linked elements of a process into nested lists of steps. */
export class Flows {
  private readonly byId = new Map<string, Element>();
  private readonly names = new Map<Element, string>();
  private readonly taken = new Names();

  constructor(private readonly scope: ProcessScope) {
    for (const flow of scope.process.getElementsByTagNameNS('*', 'flow')) {
      for (const node of nodesOf(flow)) for (const id of idsOf(node)) if (!this.byId.has(id)) this.byId.set(id, node);
    }
  }

  /** In the order of the links, which is not that of the document. */
  stepsOf(flow: Element | undefined): WrittenStep[] {
    const nodes = nodesOf(flow);
    const siblings = new Map(nodes.flatMap((node) => idsOf(node).map((id) => [id, node] as const)));
    const left = new Set(nodes);
    const steps: WrittenStep[] = [];
    let node = nodes.find(({ localName }) => localName === 'start') ?? nodes[0];
    while (node && left.delete(node)) {
      steps.push(...this.named(node));
      const next = nextOf(node);
      node = next === undefined ? undefined : siblings.get(next);
      const rejoins = next === attribute(flow?.parentElement ?? undefined, 'id');
      if (next !== undefined && !rejoins && !(node && left.has(node))) steps.push(this.jumpTo(next));
    }
    for (const stray of [...left].filter(({ localName }) => localName !== 'end')) {
      this.scope.context.remark('never-reached', `No link leads to the step "${titleOf(stray) ?? stray.localName}".`);
    }
    return steps;
  }

  private named(node: Element): WrittenStep[] {
    const steps = this.convert(node);
    const title = titleOf(node);
    const isTarget = idsOf(node).some((id) => this.scope.jumpedTo.has(id));
    // A decision is called after the field that it tests.
    const isField =
      node.localName === 'container' &&
      ['input', 'output', 'temp'].some((group) => this.scope.isKnown(group, title ?? ''));
    if (!isTarget && (!title || isField || DEFAULT_TITLE.test(title) || steps.length === 0)) return steps;
    // A jump must also pass through what prepares the step.
    const work = isTarget || node.localName === 'assignment' ? 0 : steps.findIndex((step) => !step.assign);
    const index = Math.max(work, 0);
    const description = textAt(workOf(node), 'description');
    const head = { name: this.nameOf(node), description, ...(steps[index] ?? { do: [] }) };
    return steps.toSpliced(index, 1, head);
  }

  private nameOf(node: Element): string {
    const preferred = (titleOf(node) ?? node.localName).replace(/\s+/g, ' ').slice(0, 74);
    const name = this.names.get(node) ?? this.taken.take(preferred);
    this.names.set(node, name);
    return name;
  }

  private jumpTo(id: string | undefined): WrittenStep {
    const target = this.byId.get(id ?? '');
    if (!id || !target)
      return todo(this.scope.context, 'step-not-converted', 'A link leads to a step that is not there.');
    this.scope.jumpedTo.add(id);
    return { jump: this.nameOf(target) };
  }

  private convert(node: Element): WrittenStep[] {
    const { scope } = this;
    if (node.localName === 'jumpTo') return [this.jumpTo(attribute(first(node, 'link'), 'targetId'))];
    if (node.localName === 'container') return this.container(node);
    const inner = workOf(node);
    const plain = inner === node && own(PLAIN, node.localName);
    if (plain) return plain(node, scope);
    const work = own(WORKS, inner.localName)?.(inner, scope) ?? this.otherWork(inner);
    const follow = (from: Element | undefined): WrittenStep[] =>
      this.branch(
        node,
        all(from, 'link').find((link) => from !== node || isInward(link)),
      );
    return withEvents(node, inner, work, follow, scope);
  }

  private otherWork(element: Element): ConvertedStep {
    const steps = own(PLAIN, element.localName)?.(element, this.scope);
    if (steps) return { main: { do: steps } };
    this.scope.hasUnknownResults = true;
    return {
      main: todo(this.scope.context, 'step-not-converted', `Stepgate has no step like "${element.localName}".`),
    };
  }

  private branch(container: Element, link: Element | undefined): WrittenStep[] {
    const id = attribute(link, 'targetId');
    const flow = all(container, 'flow').find((each) => attribute(each, 'id') === id);
    return flow || !link ? this.stepsOf(flow) : [this.jumpTo(id)];
  }

  private container(node: Element): WrittenStep[] {
    const links = all(node, 'link').filter(isInward);
    if (attribute(node, 'type') === 'parallel') {
      const branches = links.map((link) => this.branch(node, link)).filter((steps) => steps.length > 0);
      return branches.length > 0 ? [{ parallel: branches.map((steps) => ({ steps })) }] : [];
    }
    const fallback = links.find((link) => !first(link, 'condition')?.firstElementChild && !textAt(link, 'condition'));
    const branches = links.filter((link) => link !== fallback).map((link) => this.tested(node, link));
    const otherwise = this.branch(node, fallback);
    if (otherwise.length > 0) return branches.length > 0 ? [{ decide: [...branches, { otherwise }] }] : otherwise;
    const needed = branches.slice(0, branches.findLastIndex(({ steps }) => steps.length > 0) + 1);
    return needed.length > 0 ? [{ decide: needed }] : [];
  }

  private tested(decision: Element, link: Element): { when: string; steps: WrittenStep[] } {
    const condition = first(link, 'condition');
    if (condition?.firstElementChild)
      return { when: conditionOf(condition, this.scope), steps: this.branch(decision, link) };
    const reason = 'A branch of a decision has no test that can be read.';
    const marker = todo(this.scope.context, 'step-not-converted', reason, condition?.textContent?.trim() || undefined);
    return { when: 'true()', steps: [marker, ...this.branch(decision, link)] };
  }
}
