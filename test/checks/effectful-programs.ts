// Random processes whose every effect has a tag of its own, with the tags that one run must leave.
import { randomOf } from './random.ts';

const settings = (url) => [
  { kind: 'project', name: 'demo', mail: { from: 'robot@example.com' } },
  { kind: 'connection', name: 'Files', type: 'files' },
  { kind: 'connection', name: 'Bank', type: 'service', connector: 'Bank', baseUrl: url },
  {
    kind: 'connector',
    name: 'Bank',
    actions: {
      Pay: { input: { tag: 'text' }, request: { method: 'POST', path: '/', query: { tag: '= $input.tag' } } },
    },
  },
];

/** `files` must be there at the start. Appends of `same` are alike, so only their number tells. */
export function effectfulProgram(seed, url) {
  const random = randomOf(seed);
  const definitions = settings(url);
  const files = { 'rows.csv': 'n\n1\n2\n' };
  const expected = [];
  let count = 0;

  // A scope's `suffix` is the text of its iteration, and `suffixes` are the values that this takes in a run.
  function effect({ suffix, suffixes }) {
    const name = `s${++count}`;
    const tag = name + suffix;
    const tags = suffixes.map((each) => name + each);
    const leave = (kind, left = tags) => expected.push(...left.map((each) => `${kind} ${each}`));
    const append = (content) => ({ call: 'Files.write', with: { path: 'log.txt', content, ifExists: 'append' } });
    switch (random.pick(['post', 'post', 'post', 'append', 'same', 'create', 'move', 'merge', 'mail', 'publish'])) {
      case 'post':
        leave('post');
        return { name, call: 'Bank.Pay', with: { tag }, ...(random.bool() && { retry: { attempts: 2 } }) };
      case 'append':
        leave('line');
        return append(`${tag}\n`);
      case 'same':
        leave('line', Array(tags.length).fill('same'));
        return append('same\n');
      case 'create':
        leave('file');
        return { call: 'Files.write', with: { path: `out/${tag}`, content: 'x', ifExists: 'fail' } };
      case 'move':
        for (const each of tags) files[`in/${each}`] = 'x';
        leave('file');
        return { call: 'Files.move', with: { from: `in/${tag}`, to: `out/${tag}` } };
      case 'merge':
        for (const each of tags) files[`in/${each}`] = `${each}\n`;
        leave('line');
        return { call: 'Files.move', with: { from: `in/${tag}`, to: 'log.txt', ifExists: 'append' } };
      case 'mail':
        leave('mail');
        return { email: { to: 'a@example.com', subject: tag, text: 'x' } };
      default:
        leave('line');
        definitions.push({
          kind: 'process',
          name,
          input: { tag: 'text' },
          triggers: [{ subscribe: name }],
          steps: [append('{$input.tag}\n')],
        });
        return { publish: name, with: { tag } };
    }
  }

  const within = (scope, field) => ({
    ...scope,
    suffix: `${scope.suffix}-{${field}}`,
    suffixes: scope.suffixes.flatMap((each) => [`${each}-1`, `${each}-2`]),
  });

  function step(scope, depth) {
    const kinds = ['loop', 'concurrent', 'parallel', 'child', 'retry', 'jump'];
    if (!scope.express) kinds.push('source', 'standard');
    const kind = depth > 0 && random.int(0, 3) > 0 && count < 6 && random.pick(kinds);
    if (!kind) return [effect(scope)];
    const name = `n${++count}`;
    switch (kind) {
      case 'parallel':
        return [{ parallel: [0, 1].map(() => ({ steps: block(scope, depth - 1) })) }];
      case 'retry':
        return [{ do: block(scope, depth - 1), retry: { attempts: 2 } }];
      case 'jump':
        scope.temp[name] = 'integer';
        return [
          { assign: { [`temp.${name}`]: 0 } },
          { name, assign: { [`temp.${name}`]: `= $temp.${name} + 1` } },
          ...block(within(scope, `$temp.${name}`), depth - 1),
          { decide: [{ when: `= $temp.${name} < 2`, steps: [{ jump: name }] }] },
        ];
      case 'child':
      case 'standard': {
        const [temp, express] = [{}, kind === 'child'];
        const steps = block({ suffix: '{$input.suffix}', suffixes: scope.suffixes, temp, express }, depth - 1);
        const mode = express ? 'express' : 'standard';
        definitions.push({ kind: 'process', name, mode, input: { suffix: 'text' }, temp, steps });
        return [{ process: name, with: { suffix: scope.suffix }, ...(random.bool() && { retry: { attempts: 2 } }) }];
      }
      default: {
        const temp = {};
        const isSource = kind === 'source';
        const steps = block({ ...within(scope, `$temp.${name}${isSource ? '.n' : ''}`), temp }, depth - 1);
        const forEach = isSource ? { connection: 'Files', path: 'rows.csv' } : [1, 2];
        return [{ forEach, as: name, concurrency: kind === 'loop' ? 1 : 2, temp, steps }];
      }
    }
  }

  function block(scope, depth) {
    return Array.from({ length: random.int(1, 2) }, () => step(scope, depth)).flat();
  }

  const temp = {};
  const steps = block({ suffix: '', suffixes: [''], temp }, 2);
  definitions.push({ kind: 'taskflow', name: 'Main', temp, steps });
  return { yaml: definitions.map((each) => JSON.stringify(each)).join('\n---\n'), files, expected: expected.sort() };
}
