import Elk from 'elkjs/lib/elk.bundled.js';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { processGraph } from '../../graph/process.ts';
import { layOut } from './layout.ts';

// Browsers have it, and Node 20 does not.
const { groupBy } = Map;
beforeAll(() => {
  Map.groupBy ??= (items, keyOf) =>
    items.reduce((all, item) => all.set(keyOf(item), [...(all.get(keyOf(item)) ?? []), item]), new Map());
});
afterAll(() => Object.assign(Map, { groupBy }));

const name = fc.constantFrom('A', 'B', 'C');
const { steps } = fc.letrec((tie) => ({
  steps: fc.array(tie('step'), { maxLength: 3 }),
  bare: fc.oneof(
    { maxDepth: 3, depthIdentifier: 'step' },
    fc.oneof(fc.constant({ wait: '1s' }), fc.constant({ end: true }), fc.record({ jump: name, max: fc.nat(1) })),
    fc.record({ do: tie('steps') }),
    fc.record({ forEach: fc.constant('= $a'), steps: tie('steps') }),
    fc.record({ parallel: fc.array(fc.record({ steps: tie('steps') }), { maxLength: 2 }) }),
    fc.record({ decide: fc.array(fc.record({ when: name, steps: tie('steps') }), { maxLength: 2 }) }),
    fc.record({ wait: fc.constant('1s'), catch: fc.array(fc.record({ steps: tie('steps') }), { maxLength: 2 }) }),
  ),
  step: fc.tuple(tie('bare'), fc.record({ name }, { requiredKeys: [] })).map((parts) => Object.assign({}, ...parts)),
}));

const touches = ({ x, y }, box) => Math.max(box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height) < 1.5;
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test('in any process no two steps overlap, and each edge runs from its step to the next at right angles', async () => {
  const elk = new Elk();
  const property = fc.asyncProperty(steps, async (list) => {
    const graph = processGraph({ steps: list });
    const { boxes, routes } = await layOut(elk, graph);
    const clashes = graph.nodes.filter((a) =>
      graph.nodes.some((b) => a !== b && a.parent === b.parent && overlap(boxes.get(a.id), boxes.get(b.id))),
    );
    expect(clashes).toEqual([]);
    for (const [index, { from, to }] of graph.edges.entries()) {
      const { points } = routes[index];
      expect([touches(points[0], boxes.get(from)), touches(points.at(-1), boxes.get(to))]).toEqual([true, true]);
      expect(
        points.slice(1).filter(({ x, y }, at) => Math.min(Math.abs(x - points[at].x), Math.abs(y - points[at].y)) > 1),
      ).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 60 });
});

test('branches stand from left to right as they are written', async () => {
  const decide = [3, 1, 2].map((length) => ({ when: '$a', steps: Array(length).fill({ wait: '1s' }) }));
  const { boxes } = await layOut(new Elk(), processGraph({ steps: [{ do: [{ decide }] }] }));
  const lefts = [0, 1, 2].map((branch) => boxes.get(`steps.0.do.0.decide.${branch}.steps.0`).x);
  expect(lefts).toEqual(lefts.toSorted((a, b) => a - b));
});
