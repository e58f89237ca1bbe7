import type { StepGraph, StepGraphEdge, StepGraphNode } from './graph.ts';

const ARROWS: Readonly<Record<StepGraphEdge['kind'], string>> = {
  next: '-->',
  branch: '-->',
  fault: '-.->',
  jump: '-.->',
  loop: '-.->',
};

const LONGEST_LINE = 60;

/** A Mermaid flowchart. Node ids come from the steps' paths, so that a small change gives a small diff. */
export function toMermaid({ nodes, edges }: StepGraph): string {
  const inside = (parent: string | undefined): string[] =>
    nodes
      .filter((node) => node.parent === parent)
      .flatMap((node) =>
        node.shape === 'group'
          ? [
              `subgraph ${idOf(node.id)} [${quote([node.title, node.detail].filter(Boolean).join(': '))}]`,
              ...inside(node.id),
              'end',
            ]
          : idOf(node.id) + outline(node),
      )
      .map((line) => `  ${line}`);
  const links = edges.map(({ from, to, kind, label = kind === 'loop' ? 'next' : '' }) => {
    return `  ${idOf(from)} ${ARROWS[kind]}${label && `|${quote(label)}|`} ${idOf(to)}`;
  });
  return ['flowchart TD', ...inside(undefined), ...links].join('\n');
}

function outline({ shape, kind, title, detail }: StepGraphNode): string {
  const text = quote(title, detail);
  if (shape === 'junction') return '((" "))';
  if (shape === 'terminal') return `([${text}])`;
  return kind === 'decide' || kind === 'route' ? `{{${text}}}` : `[${text}]`;
}

/** `end` is a keyword, and `_end` is not. */
function idOf(id: string): string {
  return id.replace(/\W/g, '_');
}

/** Whatever Mermaid, Markdown or HTML could take for markup becomes a character code. */
function quote(...lines: readonly (string | undefined)[]): string {
  const escaped = lines.filter(Boolean).map((line = '') => {
    const characters = [...line];
    const short = characters.length > LONGEST_LINE ? `${characters.slice(0, LONGEST_LINE - 1).join('')}…` : line;
    return short.replace(/["#&<>`|\\*%]|\$(?=\$)|:(?=fa-)|(?<![\p{L}\p{N}])_/gu, (each) => `#${each.charCodeAt(0)};`);
  });
  return `"${escaped.join('<br>')}"`;
}
