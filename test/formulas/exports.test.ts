import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parseXmlDocument } from 'slimdom';
import { expect, test } from 'vitest';
import { ANY } from '#model/fields.ts';
import { formulas, lint, yamlOf } from '../support/process-formula.ts';

const data = process.env.STEPGATE_TEST_DATA;

function formulasIn(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /\.(PROCESS|TASKFLOW)\.xml$/.test(name),
  );
  const roots = files.map((name) => parseXmlDocument(readFileSync(path.join(folder, name), 'utf8')));
  const written = roots.flatMap((root) =>
    root.getElementsByTagNameNS('*', 'expression').map((each) => each.textContent.trim()),
  );
  return [...new Set(written)].filter(Boolean);
}

test.skipIf(!data)(
  'the formulas of real exports compile and run, but for those that read a URL (skipped without STEPGATE_TEST_DATA)',
  async () => {
    const all = formulasIn(path.join(data, 'informatica'));
    const refused = [];
    const failed = [];
    let inMachine = 0;
    for (const formula of all) {
      const named = [...formula.matchAll(/\$((?:input|output|temp)\.[\w-]+)/g)].map(([, name]) => name);
      const fields = [...named, 'run.id', 'run.name', 'run.user', 'run.method'].map((name) => [name, ANY]);
      const { expression, calls, problems, run } = formulas(Object.fromEntries(fields)).compileYaml(
        yamlOf(`= ${formula}`),
      );
      refused.push(...problems.map(({ message }) => message));
      if (problems.length > 0) continue;
      if (calls.length === 0) inMachine++;
      expect(lint(expression)).toEqual([]);
      await run().catch((error) => failed.push(`${error.message} in ${formula.slice(0, 200)}`));
    }
    console.info(`${all.length} formulas: ${refused.length} problems, ${inMachine} in the machine`);
    expect(all.length).toBeGreaterThan(100);
    expect(
      refused.filter((message) => !message.includes('read a file or a URL')),
      refused.join('\n'),
    ).toEqual([]);
    expect(failed, failed.join('\n')).toEqual([]);
  },
);
