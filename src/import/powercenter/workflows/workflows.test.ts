import { describe, expect, test } from 'vitest';
import { compileText } from '#test/support/compile.ts';
import { hosted, importFiles } from '#test/support/imported-data.ts';
import { taskProject } from '#test/support/mapping.ts';
import {
  exportOf,
  extension,
  link,
  mapping,
  output,
  pairs,
  parameter,
  START,
  session,
  settings,
  source,
  tag,
  target,
  task,
  transformation,
  workflow,
} from '#test/support/powercenter.ts';

const COPY = mapping('m', [
  parameter('Mark', ''),
  parameter('Last', ''),
  source('in', ['X']),
  transformation('e', 'Expression', ['X', output('Y', '$$Mark || SETVARIABLE($$Last, X)')]),
  target('out', ['Y']),
  link('SQ_in', 'e', 'X'),
  link('e', 'out', 'Y'),
]);

/** Copies `SrcFiles/<name>` to `TgtFiles/<name>`, and so fails where there is no such file. */
const copy = (name, after, content = [], more = {}) =>
  session(
    name,
    'm',
    after,
    [
      extension('in', 'File Reader', { 'Source filename': name }),
      extension('out', 'File Writer', { 'Output filename': name }),
      content,
    ],
    more,
  );
const succeeded = (name) => ({ [name]: `$${name}.Status = SUCCEEDED` });
const mail = (subject) =>
  settings({ 'Email User Name': 'ops@example.com', 'Email Subject': subject, 'Email Text': 'See the log.' });
const FIRST = { Start: '' };

async function run(tasks, present, others = {}) {
  const project = importFiles({ 'wf.xml': exportOf(COPY, workflow('wf', tasks)), ...others });
  const p = await hosted(
    project,
    '',
    Object.fromEntries([...present].map((name) => [`Files/SrcFiles/${name}`, `${name}\n`])),
  );
  const result = await p.result('wf');
  return { ...p, ...project, result, written: [...'abcd'].filter((name) => p.has(`Files/TgtFiles/${name}`)).join('') };
}

describe('a workflow', () => {
  test('whose links want success is a plain list of tasks, and mails the failure of one', async () => {
    const failure = [tag('SESSIONCOMPONENT', { TYPE: 'Failure Email' }, tag('TASK', {}, mail('%s %e')))];
    const p = await run([copy('a', FIRST), copy('b', succeeded('a'), failure), copy('c', succeeded('b'))], 'ac');
    expect(p.definition('wf').steps).toEqual([...'abc'].map((name) => ({ name, runTask: name })));
    expect([p.written, p.result]).toEqual(['a', expect.stringContaining('The task b failed')]);
    expect(p.mails()).toEqual([expect.stringContaining('Subject: b Failed')]);
  });

  test('goes on after a failure where a link has no condition, and fails at the end', async () => {
    const p = await run([copy('a', FIRST), copy('b', { a: '' })], 'b');
    expect([p.written, p.result]).toEqual(['b', 'a failed.']);
  });

  test.each([
    ['abcd', 'abc', {}],
    ['bcd', 'bd', {}],
  ])('with the files %s runs its branches as far as their links allow', async (present, written, result) => {
    const p = await run(
      [
        copy('a', FIRST),
        copy('b', FIRST),
        copy('c', { ...succeeded('a'), ...succeeded('b') }),
        copy('d', { a: '$a.Status = FAILED' }),
      ],
      present,
    );
    expect([p.written, p.result]).toEqual([written, result]);
  });

  test('decides by row counts and variables, and runs a worklet', async () => {
    const p = await run(
      [
        tag('WORKFLOWVARIABLE', { NAME: '$$N', DATATYPE: 'integer' }),
        copy('a', FIRST),
        task('count', 'Assignment', succeeded('a'), pairs({ $$N: '$a.TgtSuccessRows + 1' })),
        task('check', 'Decision', { count: '' }, settings({ 'Decision Name': '$$N = 2' })),
        task('more', 'Worklet', { check: '$check.Condition = TRUE' }, [START, copy('b', FIRST)]),
        copy('c', { check: '$check.Condition = 0' }),
        task('tell', 'Email', { more: '', c: '' }, mail('N is $$N'), { TREAT_INPUTLINK_AS_AND: 'NO' }),
      ],
      'abc',
    );
    expect([p.written, p.result]).toEqual(['ab', {}]);
    expect(p.mails()).toEqual([expect.stringContaining('Subject: N is 2')]);
  });

  test('takes the values of its parameter file', async () => {
    const file = '[Global]\n$$Mark=all-\n[Sales.WF:wf.ST:b]\n$$Mark=own-\n';
    const p = await run(
      [settings({ 'Parameter Filename': '$PMRootDir/wf.prm' }), copy('a', FIRST), copy('b', succeeded('a'))],
      'ab',
      { 'wf.prm': file },
    );
    expect([...p.lines('Files/TgtFiles/a'), ...p.lines('Files/TgtFiles/b')]).toEqual(['all-a', 'own-b']);
  });

  test("stops at a task whose parameter file has a password, and does not run it with the mapping's default", async () => {
    const p = await run([settings({ 'Parameter Filename': 'wf.prm' }), copy('a', FIRST)], 'a', {
      'wf.prm': '[Global]\n$$Mark=ftp://raj:hunter2@host/\n',
    });
    expect([p.written, p.result]).toEqual(['', expect.stringContaining('A password or key')]);
    expect(JSON.stringify([p.files, p.assets])).not.toContain('hunter2');
  });

  test('has no password in a variable, an assignment, a mail or the programs of a command', () => {
    const tasks = [
      tag('WORKFLOWVARIABLE', { NAME: '$$FtpPassword', DATATYPE: 'string', DEFAULTVALUE: 'hunter2' }),
      task('tell', 'Email', FIRST, mail('$$FtpPassword or password=hunter2')),
      task('set', 'Assignment', { tell: '' }, pairs({ $$Token: "'hunter2'" })),
      task('fetch', 'Command', { set: '' }, pairs({ one: 'login "a;hunter2 b" | tee log' })),
    ];
    const { files, assets, gaps } = importFiles({ 'wf.xml': exportOf(workflow('wf', tasks)) });
    expect(JSON.stringify([files, assets])).not.toContain('hunter2');
    expect(gaps('wf')).toContain('fetch runs shell commands: login, tee.');
  });

  test('has empty text in a variable with no value, and formats a date as PowerCenter does', async () => {
    const p = await run(
      [
        tag('WORKFLOWVARIABLE', { NAME: '$$Skip', DATATYPE: 'string', ISNULL: 'NO' }),
        tag('WORKFLOWVARIABLE', { NAME: '$$Day', DATATYPE: 'date/time', DEFAULTVALUE: '01/31/2027' }),
        copy('a', { Start: "$$Skip != 'Y'" }),
        copy('b', { a: "TO_CHAR($$Day) = '01/31/2027 00:00:00'" }),
        task('tell', 'Email', { b: '' }, mail('$$Day')),
      ],
      'ab',
    );
    expect([p.written, p.result]).toEqual(['ab', {}]);
    expect(p.mails()).toEqual([expect.stringContaining('Subject: 01/31/2027 00:00:00')]);
  });

  test('fails if a task that must run did not', async () => {
    const p = await run([copy('a', { Start: '1 = 2' }, [], { FAIL_PARENT_IF_INSTANCE_DID_NOT_RUN: 'YES' })], 'a');
    expect([p.written, p.result]).toEqual(['', 'a did not run.']);
  });

  test('that mails only a failure asks for a sender', () => {
    const failure = tag('SESSIONCOMPONENT', { TYPE: 'Failure Email' }, tag('TASK', {}, mail('Failed')));
    const { asset } = importFiles({ 'wf.xml': exportOf(COPY, workflow('wf', copy('a', FIRST, failure))) });
    expect(asset('wf').notes).toContainEqual(expect.objectContaining({ cause: 'mail-sender' }));
  });

  test('whose worklets double at each of 40 levels is refused', () => {
    const use = (NAME, level) => tag('TASKINSTANCE', { NAME, TASKNAME: `w${level}`, TASKTYPE: 'Worklet' });
    const worklets = Array.from({ length: 40 }, (_, at) =>
      tag('WORKLET', { NAME: `w${at}` }, use('a', at + 1), use('b', at + 1)),
    );
    const { assets } = importFiles({ 'wf.xml': exportOf(worklets, workflow('wf', use('a', 0))) });
    expect(assets).toMatchObject([{ status: 'skipped', notes: [{ cause: 'past-limit' }] }]);
  });

  test('stops at a shell command, which is not written out', async () => {
    const p = await run(
      [task('fetch', 'Command', FIRST, pairs({ one: 'ftp -p hunter2 host' })), copy('a', { fetch: '' })],
      'a',
    );
    expect([p.written, p.result, p.asset('wf').status]).toEqual(['', 'fetch runs shell commands: ftp.', 'partial']);
    expect(JSON.stringify(p.files)).not.toContain('hunter2');
  });
});

describe('a PCS task', () => {
  const pcs = (keys = '') => `kind: task\nname: pcs\ntype: PCS\nexport: wf.xml\n${keys}`;
  const handing = (type, values) => tag('SESSIONCOMPONENT', { TYPE: `${type} variable assignment` }, pairs(values));

  test('runs the sessions in turn, hands variables on, and stops at the first that fails', async () => {
    const xml = exportOf(
      COPY,
      workflow(
        'wf',
        tag('WORKFLOWVARIABLE', { NAME: '$$Seen', DATATYPE: 'string' }),
        copy('b', succeeded('a'), handing('Pre-session', { $$Mark: '$$Seen' })),
        copy('a', FIRST, handing('Post-session success', { $$Seen: '$$Last' })),
      ),
    );
    const p = await taskProject(
      { 'main.yaml': pcs('parameters: { Mark: task- }'), 'wf.xml': xml },
      { 'SrcFiles/b': 'two\n' },
    );
    expect(await p.fail('pcs')).toContain('The task pcs.a failed');
    expect(p.files()).toEqual(['SrcFiles/b']);
    p.put({ 'SrcFiles/a': 'one\n' });
    expect(await p.succeed('pcs')).toMatchObject({ TaskStatus: 'Success', TargetRows: 2 });
    expect([p.text('TgtFiles/a'), p.text('TgtFiles/b')]).toEqual(['task-one\n', 'onetwo\n']);
  });

  test.each([
    [
      exportOf(COPY, workflow('wf', copy('a', FIRST), copy('b', { a: '$a.Status = FAILED' }))),
      '',
      /The link to b has the condition.*stepgate import/,
    ],
    [exportOf(COPY, workflow('wf', copy('a', FIRST))), 'workflow: wff', /Did you mean "wf"/],
    [exportOf(COPY, workflow('wf', copy('a', FIRST))), 'connections: { Files: Disk }', /no connection "Disk"/],
    [exportOf(COPY).slice(0, 400), '', /not well-formed/],
  ])('says at check what it cannot run (%#)', (xml, keys, message) => {
    const { problems } = compileText({
      'main.yaml': `kind: connection\nname: Files\ntype: files\n---\n${pcs(keys)}`,
      'wf.xml': xml,
    });
    expect(problems).toMatchObject([{ severity: 'error', message: expect.stringMatching(message) }]);
  });
});
