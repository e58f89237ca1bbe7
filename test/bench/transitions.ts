// The states that each scenario enters, and the Lambdas that they call, beside ASL as one would write it by hand.
import assert from 'node:assert/strict';
import path from 'node:path';
import { compile } from '#compiler/compile.ts';
import { RESOURCES } from '#model/asl.ts';
import { runTest } from '#testing/run-test.ts';
import { BY_HAND } from './by-hand.ts';
import { figure } from './figure.ts';
import { ROOT } from './processes.ts';

export default async function* () {
  const { build, tests } = compile({ dir: path.join(ROOT, 'definitions') });
  for (const [name, way] of Object.entries(BY_HAND)) {
    const test = tests.find((each) => each.name === name);
    assert.ok(test, `The example project has no test "${name}".`);
    const visited = [];
    const visit = (machine, state) => visited.push(stateOf(build.machines[machine].definition, state));
    const { result } = await runTest(build, test, { coverage: { visit } });
    assert.equal(result.status, 'passed', `"${name}" fails.`);

    const calls = visited.filter(({ Resource }) => Resource?.startsWith(RESOURCES.invoke)).length;
    const handCalls = way.filter((state) => state === 'Task').length;
    const { target, ...states } = figure(test.runnable.name, visited.length, 'states', {
      most: way.length,
      detail: name,
    });
    yield {
      ...states,
      result: `${states.result}, ${calls} calls`,
      target: { text: `${target.text}, ${handCalls} calls`, holds: target.holds && calls <= handCalls },
    };
  }
}

function stateOf({ States }, name) {
  const inner = Object.values(States).flatMap(({ Branches = [], ItemProcessor = [] }) =>
    Branches.concat(ItemProcessor),
  );
  return States[name] ?? inner.map((flow) => stateOf(flow, name)).find(Boolean);
}
