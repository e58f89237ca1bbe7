import { escapeXml } from '#formats/xml/write.ts';
import { columns, printable } from '#host/terminal.ts';
import type { CoverageReport } from './coverage.ts';
import { failureText } from './failure.ts';
import type { TestResult } from './run-test.ts';

export function resultText({ status, run, name, seconds, failures }: TestResult): string {
  const took = seconds >= 1 ? ` (${seconds.toFixed(1)} s)` : '';
  const headline = `${status === 'passed' ? 'ok    ' : 'FAILED'}  ${run}: ${name}${took}`;
  const details = failures.map((failure) => failureText(failure).replace(/^/gm, '  '));
  return printable(details.length > 0 ? `${[headline, ...details].join('\n\n')}\n` : headline);
}

export function summaryText(results: readonly TestResult[], { steps, reached, unreached }: CoverageReport): string {
  const failed = results.filter(({ status }) => status === 'failed').length;
  const missed = columns(unreached.map(({ file, line, process, label }) => [`  ${file}:${line}`, process, label]));
  return [
    missed && `No test reached these steps:\n${missed}\n`,
    `${results.length - failed} passed, ${failed} failed.${steps > 0 ? ` They reached ${reached} of ${steps} steps.` : ''}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** One suite for each file, as CI servers read it. */
export function junitXml(project: string, results: readonly TestResult[]): string {
  const suites = [...new Set(results.map(({ file }) => file))].flatMap((file) => {
    const inFile = results.filter((result) => result.file === file);
    return [`  <testsuite${attributes({ name: file, ...totals(inFile) })}>`, ...inFile.map(testCase), '  </testsuite>'];
  });
  const head = `<testsuites${attributes({ name: project, ...totals(results) })}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', head, ...suites, '</testsuites>', ''].join('\n');
}

function testCase({ name, run, file, line, seconds, failures }: TestResult): string {
  const text = escapeXml(printable(failures.map(failureText).join('\n\n')));
  const failure = failures[0] ? `<failure${attributes({ message: failures[0].message })}>${text}</failure>` : '';
  return `    <testcase${attributes({ name, classname: run, file, line, time: seconds })}>${failure}</testcase>`;
}

function totals(results: readonly TestResult[]): Record<string, string | number> {
  return {
    tests: results.length,
    failures: results.filter(({ status }) => status === 'failed').length,
    time: results.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3),
  };
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escapeXml(printable(String(value)))}"`)
    .join('');
}
