import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Test } from '#compiler/test/model.ts';
import { buildOf, compileProject } from '#host/project.ts';
import { isError } from '#loader/problems/problem.ts';
import { CommandError } from '#model/command.ts';
import { Coverage } from '#testing/coverage.ts';
import { junitXml, resultText, summaryText } from '#testing/report.ts';
import { runTest, TEST_SECONDS, type TestResult } from '#testing/run-test.ts';
import type { Command } from '../command.ts';
import { wholeNumber } from '../command.ts';

export default {
  usage(usage) {
    usage
      .argument('[filter]', 'only the tests with this in their name, their file, or the name of what they run')
      .option('--junit <file>', 'also write the results as JUnit XML')
      .option(
        '--timeout <seconds>',
        'the wall-clock time that one test may take',
        wholeNumber(1, 99_999),
        TEST_SECONDS,
      );
  },
  async run([filter], options) {
    const compilation = compileProject(options);
    const build = buildOf(compilation.problems.some(isError) ? { ...compilation, build: undefined } : compilation);
    const tests = compilation.tests.filter((test) => filter === undefined || isAbout(test, filter));
    if (tests.length === 0 && filter !== undefined) throw new CommandError(`No test matches "${filter}".`, 2);

    const coverage = new Coverage(build);
    const results: TestResult[] = [];
    for (const test of tests) {
      const { result } = await runTest(build, test, { coverage, seconds: options.timeout });
      results.push(result);
      if (!options.json) console.log(resultText(result));
    }
    if (options.junit !== undefined) await save(options.junit, junitXml(build.manifest.project, results));

    const underTest = tests.flatMap(({ runnable }) => (runnable.kind === 'task' ? [] : runnable.name));
    const reach = coverage.report(
      filter === undefined ? Object.keys(build.manifest.processes) : [...new Set(underTest)],
    );
    const failed = results.filter(({ status }) => status === 'failed').length;
    return {
      json: { passed: results.length - failed, failed, tests: results, coverage: reach },
      text:
        tests.length > 0
          ? `\n${summaryText(results, reach)}`
          : 'There are no tests. A test is a definition of "kind: test".',
      failed: failed > 0,
    };
  },
} satisfies Command<{ junit?: string; timeout: number }>;

function isAbout({ name, runnable, site }: Test, filter: string): boolean {
  const wanted = filter.replace(/^\.[/\\]/, '').toLowerCase();
  return [name, runnable.name, site.file.name].some((text) => text.toLowerCase().includes(wanted));
}

async function save(file: string, xml: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, xml);
}
