import { expect } from 'vitest';
import { parse } from 'yaml';
import { compile } from '#compiler/compile.ts';
import { importFrom } from '#import/import.ts';
import { processFormat } from '#import/informatica-cloud/processes/format.ts';
import { formatProblem } from '#loader/problems/problem.ts';
import { failureText } from '#testing/failure.ts';
import { runTest } from '#testing/run-test.ts';
import { scratchFolder } from './cli.ts';
import { compileText } from './compile.ts';

/** Writes small exports of Application Integration. A step is a function of its id and its link to the next. */

const escaped = (text) => String(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
let ids = 0;

/** `=…` is a formula, `@…` a field, `<…` XML as it is, and anything else a constant. */
export function given(tag, attributes, value) {
  const [source, content] = {
    '=': ['formula', `<expression language="XQuery">${escaped(value.slice(1))}</expression>`],
    '@': ['field', escaped(value.slice(1))],
    '<': [value.startsWith('<operation') ? 'nested' : 'formula', value],
  }[value[0]] ?? ['constant', escaped(value)];
  return `<${tag} ${attributes} source="${source}">${content}</${tag}>`;
}

export const parameters = (values) =>
  Object.entries(values)
    .map(([name, value]) => given('parameter', `name="${name}"`, value))
    .join('');

export const operations = (values) =>
  Object.entries(values)
    .map(([to, value]) => given('operation', `to="${to}"`, value))
    .join('');

export const called = (name, args) =>
  `<function name="${name}">${Object.entries(args)
    .map(([arg, value]) => `<arg name="${arg}">${escaped(value)}</arg>`)
    .join('')}</function>`;

export const step =
  (tag, content = '', title = '') =>
  (id, link) =>
    `<${tag} id="${id}"><title>${title}</title>${content}${link}</${tag}>`;

export const withId = (id, make) => Object.assign((...args) => make(...args), { id });
export const assign = (values, title) => step('assignment', operations(values), title);
export const jump = (id) => step('jumpTo', `<link targetId="${id}"/>`);
export const raise = (values) => step('throw', `<throwInput>${parameters(values)}</throwInput>`);
export const service = (name, values = {}, title = '', more = '') =>
  step('service', `<serviceName>${name}</serviceName><serviceInput>${parameters(values)}</serviceInput>${more}`, title);

/** The first step stays first, and the others are written backwards: only the links give their order. */
function flow(id, steps, container) {
  const own = steps.map((each) => each.id ?? `s${++ids}`);
  const [head = '', ...rest] = steps.map((each, at) =>
    each(own[at], own[at + 1] ? `<link targetId="${own[at + 1]}"/>` : ''),
  );
  const back = container ? `<link targetId="${container}" type="containerLink"/>` : '';
  return `<flow id="${id}">${head}${rest.reverse().join('')}${back}</flow>`;
}

const into = (id, content = '') => `<link targetId="${id}" type="containerLink">${content}</link>`;

const container = (type, branches) => (id, link) => {
  const flows = branches.map(([, steps], at) => flow(`${id}.${at}`, steps, id));
  const links = branches.map(([test], at) =>
    into(`${id}.${at}`, test ? `<condition source="formula">${test}</condition>` : ''),
  );
  return `<container id="${id}" type="${type}">${flows.join('')}${links.join('')}${link}</container>`;
};

export const decision = (...branches) => container('exclusive', branches);
export const parallel = (...branches) =>
  container(
    'parallel',
    branches.map((steps) => [null, steps]),
  );

/** Each of `catches` is `{ name, field, steps }`, where `steps` may be `suspend`, or absent to ignore the fault. */
export const guarded = (inner, catches, success) => (id, link) => {
  const handlers = catches.map(({ steps }, at) => (Array.isArray(steps) ? flow(`${id}.${at}`, steps, id) : ''));
  const events = catches.map(({ name = '', field = 'faultInfo', steps }, at) => {
    const content = steps === 'suspend' ? '<suspend/>' : steps ? into(`${id}.${at}`) : '';
    return `<catch name="${name}" faultField="${field}">${content}</catch>`;
  });
  const normal = success ? flow(`${id}.ok`, success, id) + into(`${id}.ok`) : '';
  return `<eventContainer id="${id}">${inner(`${id}.step`, '')}${handlers.join('')}${normal}${link}<events>${events.join('')}</events></eventContainer>`;
};

/** By name: a type, or `{ type, …options }`. */
export const fields = (tag, declared = {}) =>
  Object.entries(declared)
    .map(([name, field]) => {
      const { type, ...options } = typeof field === 'string' ? { type: field } : field;
      const written = Object.entries(options).map(([key, value]) => `<option name="${key}">${value}</option>`);
      return `<${tag} name="${name}" type="${type}"><options>${written.join('')}</options></${tag}>`;
    })
    .join('');

const envelope = (name, entry) =>
  `<r:getResponse xmlns:r="urn:repository"><r:Item><r:Name>${name}</r:Name><r:Entry>${entry}</r:Entry></r:Item></r:getResponse>`;

export const objectXml = (name, members) =>
  envelope(name, `<processObject name="${name}"><detail>${fields('field', members)}</detail></processObject>`);

export const processXml = ({ kind = 'process', name = 'Main', input, output, temp, more = '', steps = [] }) =>
  envelope(
    name,
    `<${kind} xmlns="urn:screenflow" name="${name}">
      <input>${fields('parameter', input)}</input>
      <output>${fields('field', output)}</output>
      <tempFields>${fields('field', temp)}</tempFields>
      ${more}
      ${flow('main', [step('start'), ...steps, step('end')])}
    </${kind}>`,
  );

const plain = (name) => name.replaceAll(' ', '_');
const byName = (names, make) => Object.fromEntries(names.map((name) => [plain(name), make(name)]));
const members = (names) =>
  Object.fromEntries(names.map((name) => [name, { name: plain(name), field: { type: 'any' } }]));

/** A connection whose calls are to be mocked. `actions` gives `[inputs, outputs]` by the action's name. */
export function connectionWith(name, actions) {
  const written = byName(Object.keys(actions), (action) => ({
    input: byName(actions[action][0], () => 'any'),
    request: { path: '/' },
    output: byName(actions[action][1], () => '= $response.body'),
  }));
  const offered = Object.entries(actions).map(([action, [input, output]]) => [
    action,
    { name: plain(action), input: members(input), output: members(output) },
  ]);
  return {
    kind: 'connection',
    name,
    definitions: [
      { kind: 'connection', name, type: 'service', connector: name, baseUrl: 'http://127.0.0.1:1' },
      { kind: 'connector', name, actions: written },
    ],
    offers: { actions: Object.fromEntries(offered) },
  };
}

export const taskWith = (name, parameters = []) => ({
  kind: 'task',
  name,
  definitions: [
    { kind: 'mapping', name, parameters: byName(parameters, () => 'text'), steps: [{ read: { rows: 1 } }] },
  ],
  offers: { signature: { name, input: members(parameters), output: {} } },
});

/** Imports processes as if their export also held `neighbours`, so that a test needs no other asset's format. */
export function importBeside(neighbours, files) {
  const assets = neighbours.map(({ kind, name, ...made }) => ({ kind, name, convert: () => made }));
  const format = { read: ({ fileName }) => (fileName === 'neighbours' ? assets : undefined) };
  return importFrom(scratchFolder({ ...files, neighbours: '' }), { compile, formats: [format, processFormat] });
}

const NEIGHBOURS = [
  connectionWith('Shop', { Get: [['Order No'], ['Unit Price']] }),
  {
    kind: 'connection',
    name: 'Db',
    definitions: [{ kind: 'connection', name: 'Db', type: 'database', embedded: true }],
  },
  taskWith('Load', ['Region']),
  taskWith('Log'),
];

/** Imports a process called Main, and other files of its export. */
export function importMain(process, others = {}) {
  const { assets, files } = importBeside(NEIGHBOURS, { 'Main.PROCESS.xml': processXml(process), ...others });
  const main = assets.find(({ name }) => name === 'Main');
  const text = files[main.file];
  const gaps = main.notes.filter(({ gap }) => gap).map(({ cause }) => cause);
  const passes = (...tests) =>
    expectToPass(
      files,
      tests.map((each) => ({ run: 'Main', ...each })),
    );
  return { ...main, files, text, gaps, definition: text && parse(text), passes };
}

/** Runs `kind: test` definitions against an imported project. */
export async function expectToPass(files, written) {
  const yaml = written
    .map((each, at) => JSON.stringify({ kind: 'test', name: `case ${at + 1}`, ...each }))
    .join('\n---\n');
  const { build, tests, problems } = compileText({ ...files, 'cases.test.yaml': yaml });
  expect(problems.filter(({ severity }) => severity === 'error').map(formatProblem)).toEqual([]);
  expect(tests).toHaveLength(written.length);
  for (const each of tests) {
    const { result } = await runTest(build, each);
    expect(result.failures.map(failureText), each.name).toEqual([]);
  }
}
