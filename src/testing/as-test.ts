import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { compile } from '#compiler/compile.ts';
import { CALLEE } from '#compiler/test/model.ts';
import { buildProject, diskWith } from '#host/project.ts';
import type { RunTarget } from '#host/runs/target.ts';
import { isError } from '#loader/problems/problem.ts';
import { CommandError } from '#model/command.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { holdsSealed } from '#model/secret-fields.ts';
import type { Run } from '#runs/run.ts';
import { testDraftOf, testYaml, withoutBlanks } from './draft.ts';
import { isLoop, readRecording } from './recording.ts';
import { runTest, type TestRun } from './run-test.ts';

/** The second replay starts this much later, to reveal values that depend on the clock. */
const LATER_MS = 3_661_001;

export interface TestDraft {
  readonly yaml: string;
  /** Whether it passes with the current definitions. If not, its first lines say why. */
  readonly passes: boolean;
}

/**
 * Turns an ended run into a `kind: test`, and tries it against the local definitions. It is replayed twice, and values
 * that differ between the replays, such as an id or the time, are left out of its expectations.
 */
export async function asTest({ build, platform }: RunTarget, run: Run, project: string): Promise<TestDraft> {
  if (run.status === 'RUNNING' || run.status === 'STOPPED') {
    throw new CommandError(
      `Run ${run.runId} is ${run.status}. A test is made from a run that has succeeded or failed.`,
    );
  }
  buildProject({ project });
  const recording = await readRecording(build, platform, run);
  const replay = (test: JsonObject): Promise<TestRun> => tryOut(project, testYaml(test));

  const keyed = testDraftOf(run, recording, true);
  const tried = await replay(keyed);
  const draft = tried.refused ? testDraftOf(run, recording, false) : keyed;
  const first = observed(tried.refused ? await replay(draft) : tried);
  const later = new Date(Date.parse(run.startTime) + LATER_MS).toISOString();
  const second = observed(await replay({ ...draft, now: later }));
  const expect = stableParts({ ...first, ...endOf(run) }, first, second) as JsonObject;
  const test = { ...draft, expect: withoutBlanks(expect) };

  const { failures } = (await replay(test)).result;
  const notes = [];
  if (run.kind === 'task') notes.push('A run keeps no rows. Give the task its data with "files", "sql" and "mocks".');
  if (recording.exchanges.some(isLoop)) {
    notes.push('A run keeps no rows of a loop over a source. Add some to its ".rows" mock.');
  }
  notes.push(...failures.map(({ message }) => `It does not pass yet: ${message}`));
  return { yaml: testYaml(test, notes), passes: failures.length === 0 };
}

/** Runs an unsaved test under a unique name, since the project may contain an earlier copy of it. */
async function tryOut(project: string, yaml: string): Promise<TestRun> {
  const file = path.join(project, '(the new test).yaml');
  const text = yaml.replace(/^name: .*/m, `name: try ${randomUUID()}`);
  const compilation = compile({ dir: project, host: diskWith(file, text) });
  const test = compilation.tests.find(({ site }) => site.file.path === file);
  const why = compilation.problems
    .filter((problem) => isError(problem) && (!problem.inTest || path.resolve(problem.file) === path.resolve(file)))
    .map(({ message }) => message);
  if (compilation.build && test && why.length === 0) return runTest(compilation.build, test);
  throw new CommandError(`The run no longer fits the definitions. ${why.join(' ')}`);
}

function endOf({ output, fault, onFailure }: Partial<Pick<Run, 'output' | 'fault' | 'onFailure'>>): JsonObject {
  return {
    output: isObject(output) ? withoutBlanks(output, holdsSealed) : null,
    fault: fault ? { code: fault.code, reason: fault.reason } : null,
    onFailureFault: onFailure?.fault?.code ?? null,
  };
}

function observed({ ending, calls, emails }: TestRun): JsonObject {
  const brief = (all: readonly JsonObject[]): Json[] => all.map((input) => withoutBlanks(input, isUnset));
  const made = [...calls].filter(([callee]) => callee !== CALLEE.email);
  return {
    ...endOf({ ...ending?.run, fault: ending?.fault }),
    calls: Object.fromEntries(made.map(([callee, inputs]) => [callee, brief(inputs)])),
    emails: emails.length > 0 ? brief(emails) : null,
  };
}

function isUnset(value: Json): boolean {
  return value === null || isDeepStrictEqual(value, []);
}

/** `value` without the parts in which two replays differ. Undefined if no part is stable. */
function stableParts(value: Json, first: Json | undefined, second: Json | undefined): Json | undefined {
  if (isDeepStrictEqual(first, second)) return value;
  if (isObject(value) && isObject(first) && isObject(second)) {
    const entries = Object.entries(value).map(([key, inner]) => [key, stableParts(inner, first[key], second[key])]);
    return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
  }
  if (!Array.isArray(value) || !Array.isArray(first) || !Array.isArray(second)) return undefined;
  const items = value.map((item, index) => stableParts(item, first[index], second[index]));
  return first.length === second.length && items.every((item) => item !== undefined) ? items : undefined;
}
