import type { Element } from 'slimdom';
import { all, attribute, textAt } from '../../elements.ts';

/** The steps of a flow, in the order of the document. */
export function nodesOf(flow: Element | undefined): Element[] {
  return flow?.children.filter(({ localName }) => localName !== 'link') ?? [];
}

/** The step inside an `eventContainer`, and any other step itself. */
export function workOf(node: Element): Element {
  const isWork = ({ localName }: Element): boolean => !['flow', 'link', 'events', 'title'].includes(localName);
  return (node.localName === 'eventContainer' && node.children.find(isWork)) || node;
}

export function idsOf(node: Element): string[] {
  return [node, workOf(node)].flatMap((each) => attribute(each, 'id') ?? []);
}

export function titleOf(node: Element): string | undefined {
  return textAt(workOf(node), 'title');
}

/** Whether a link leads into a branch, and not on to the next step. */
export function isInward(link: Element): boolean {
  return attribute(link, 'type') === 'containerLink';
}

/** The id of the step that follows. */
export function nextOf(node: Element): string | undefined {
  if (['jumpTo', 'end', 'throw'].includes(node.localName)) return undefined;
  return attribute(
    all(node, 'link').find((link) => !isInward(link)),
    'targetId',
  );
}
