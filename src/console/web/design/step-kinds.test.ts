import { expect, test } from 'vitest';
import { definitionSchema } from '#compiler/reference/json-schema.ts';
import { STEP_KINDS } from '#compiler/steps/table.ts';
import { MAPPING_STEPS } from '#mappings/check/flow.ts';
import { graphOf } from '../../graph/of-definition.ts';
import { stepKinds } from './step-kinds.ts';

const schema = definitionSchema();

test.each([
  ['process', STEP_KINDS],
  ['mapping', MAPPING_STEPS],
])('every kind of %s step is offered, and a new step is drawn as its kind', (kind, table) => {
  const offered = stepKinds(kind, schema);
  const keys = offered.map(({ key }) => key);
  expect(keys.toSorted()).toEqual(Object.keys(table).sort());
  const { nodes } = graphOf(kind, { steps: offered.map(({ fresh }) => fresh) });
  expect(nodes.filter(({ path }) => path).map((node) => node.kind)).toEqual(keys);
});

test('a kind that only the schema knows is offered too', () => {
  const properties = { askManager: { type: 'string', description: 'Asks.' } };
  const definitions = {
    ...schema.definitions,
    'step.askManager': { type: 'object', required: ['askManager'], properties },
  };
  expect(stepKinds('process', { ...schema, definitions }).at(-1)).toMatchObject({
    title: 'Ask manager',
    description: 'Asks.',
    fresh: { askManager: '' },
  });
});
