import { expect, test } from 'vitest';
import { mappingOf, taskProject, WRITE } from '#test/support/mapping.ts';
import * as pc from '#test/support/powercenter.ts';
import { readKeptState, resetKeptState } from './read.ts';

test.each([
  ['id', 'sequence of m'],
  ['{ field: id, counter: orders }', 'sequence orders of m'],
  ['{ field: id, counter: orders, shared: true }', 'shared sequence orders'],
])("a task shows its mapping's sequence %s, and starts it again only if that is asked for", async (keys, label) => {
  const mapping = mappingOf(['read: { rows: 2 }', `sequence: ${keys}`, WRITE]);
  const project = await taskProject(`${mapping}---\n{ kind: task, name: t, type: MCT, mapping: m }`);
  const task = project.build.manifest.tasks.t;
  await project.succeed('t');
  await resetKeptState(project, task, false);
  expect(await readKeptState(project, task)).toEqual({ [label]: { last: '2' } });
  await resetKeptState(project, task, true);
  await project.succeed('t');
  expect(project.lines()).toEqual(['id', '1', '2']);
});

test("a PowerCenter workflow shows and forgets its sessions' variables", async () => {
  const flow = pc.mapping('m_Mark', [
    pc.parameter('Last'),
    pc.source('In', ['A']),
    pc.transformation('EXP', 'Expression', ['A', pc.output('B', 'SETVARIABLE($$Last, A)')]),
    pc.link('SQ_In', 'EXP', 'A'),
    pc.target('Out', ['B']),
    pc.link('EXP', 'Out', 'B'),
  ]);
  const project = await taskProject(
    {
      'main.yaml': '{ kind: task, name: t, type: PCS, export: wf.xml }',
      'wf.xml': pc.exportOf(flow, pc.workflow('wf', pc.session('s_Mark', 'm_Mark', { Start: '' }))),
    },
    { 'SrcFiles/In.dat': 'x\n' },
  );
  const task = project.build.manifest.tasks.t;
  await project.succeed('t');
  expect(await readKeptState(project, task)).toEqual({ 'variables of s_Mark': { Last: 'x' } });
  await resetKeptState(project, task, false);
  expect(await readKeptState(project, task)).toEqual({});
});
