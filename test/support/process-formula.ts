import { parseDocument, stringify } from 'yaml';
import { lintMachine } from '#compiler/asl/lint.ts';
import { Evaluator } from '#engine/jsonata/evaluator.ts';
import { formatProblem } from '#loader/problems/problem.ts';
import { Site } from '#loader/site.ts';
import { SourceFile } from '#loader/source-file.ts';
import { fixYamlPitfalls } from '#loader/yaml-pitfalls.ts';
import { ANY } from '#model/fields.ts';
import { checkFormula } from '#xquery/check/check.ts';
import { record, variable } from '#xquery/check/expression.ts';
import { queryOf } from '#xquery/check/query.ts';
import { compileCondition, compileValue } from '#xquery/check/value.ts';
import { runQuery } from '#xquery/evaluate/query.ts';

const NOW = Date.parse('2027-03-15T23:30:05.250Z');

const evaluator = new Evaluator({ now: () => NOW } as never, { pause: async () => {} } as never);
const viaJson = (value) => JSON.parse(JSON.stringify(value));
const variableOf = (field) => field.replace(/\W/g, '_');

/** The value of the key `value` in `yaml`, as the loader gives it, and its site. */
export function written(yaml) {
  const problems = [];
  const file = new SourceFile('main.yaml', yaml, problems);
  const document = parseDocument(yaml, { lineCounter: file.lines });
  fixYamlPitfalls(document, file);
  return { value: document.toJS().value, site: new Site(file, document, ['value']), problems };
}

export const yamlOf = (value) => stringify({ value }, { lineWidth: 0 });

/** Values compiled against `types`, a field's type by its name, and run as a machine runs them. */
export function formulas(types, project = {}) {
  const settings = { lookups: {}, timezone: 'UTC', org: 'acme', syntaxes: new Map(), ...project };
  const fields = new Map(Object.entries(types));

  function compileYaml(yaml, options = {}) {
    const { value, site, problems } = written(yaml);
    const calls = [];
    const scope = {
      ...settings,
      fields,
      read: (name) => variable(variableOf(name), fields.get(name)),
      evaluate: (payload, type) => variable(`result${calls.push(record(payload)) - 1}`, type),
    };
    const expression = options.condition
      ? compileCondition(value, site, scope)
      : compileValue(value, site, scope, options);
    return { expression, calls, problems, run: (values = {}) => run(expression, calls, values) };
  }

  function compile(value, options = {}) {
    const compiled = compileYaml(yamlOf(value), options);
    if (compiled.problems.length > 0) throw new Error(compiled.problems.map(formatProblem).join('\n'));
    return compiled;
  }

  const filled = (values) =>
    Object.fromEntries([...fields].map(([name, { type }]) => [name, values[name] ?? (type === 'list' ? [] : null)]));

  async function run(expression, calls, values) {
    const variables = Object.fromEntries(
      Object.entries(filled(values)).map(([name, value]) => [variableOf(name), value]),
    );
    const evaluate = async ({ code, reads }) => {
      const value = await evaluator.parse(code)((name) =>
        reads.includes(name) ? viaJson(variables[name]) : undefined,
      );
      if (value === undefined) throw new Error(`This gave nothing: ${code}`);
      return viaJson(value);
    };
    for (const [index, call] of calls.entries()) {
      const query = await evaluate(call);
      const now = query.now && Date.parse(query.now);
      variables[`result${index}`] = await runQuery(query, query.fields, { settings, xml: 'object', now });
    }
    return evaluate(expression);
  }

  return {
    compile,
    compileYaml,
    value: (value, values = {}, options = {}) => compile(value, options).run(values),
    /** A formula, without its `=`, as the `evaluate` function computes it even where a machine could. */
    async inFunction(text, values = {}, as = ANY) {
      const { site } = written(yamlOf(text));
      const checked = checkFormula({ text, offset: 0, site }, { ...settings, fields });
      const query = queryOf(checked, { site, as, label: 'value' });
      return viaJson(await runQuery(query, viaJson(filled(values)), { settings, xml: 'object', now: NOW }));
    },
    /** The one problem of a value, with the text that it underlines. */
    problem(value, options = {}) {
      const { problems } = compileYaml(yamlOf(value), options);
      if (problems.length !== 1)
        throw new Error(`${problems.length} problems:\n${problems.map(formatProblem).join('\n')}`);
      const [{ code, message, column, excerpt }] = problems;
      return { code, message, marked: excerpt.text.slice(column - 1, column - 1 + excerpt.length) };
    },
  };
}

/** What AWS would refuse in an expression. */
export function lint({ code, reads }) {
  const Assign = Object.fromEntries(reads.map((name) => [name, null]));
  const States = { Start: { Type: 'Pass', Assign, Next: 'End' }, End: { Type: 'Succeed', Output: `{% ${code} %}` } };
  return lintMachine({ QueryLanguage: 'JSONata', StartAt: 'Start', States } as never, 'EXPRESS');
}
