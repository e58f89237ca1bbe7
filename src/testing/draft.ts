import { isDeepStrictEqual } from 'node:util';
import { Document, isScalar, visit } from 'yaml';
import { CALLEE } from '#compiler/test/model.ts';
import { answerSchema } from '#compiler/test/schema.ts';
import type { Fault } from '#model/fault.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import type { Run } from '#runs/run.ts';
import type { Exchange, Recording } from './recording.ts';

const MESSAGE = CALLEE.message('');

/**
 * A test that replays a run's input and mocks each call with its recorded answer. `keyed` matches calls by arguments.
 */
export function testDraftOf(run: Run, { given, exchanges }: Recording, keyed: boolean): JsonObject {
  const [mocks, messages] = [new Map<string, Json>(), new Map<string, Json>()];
  for (const callee of new Set(exchanges.map((each) => each.callee))) {
    const own = exchanges.filter((each) => each.callee === callee);
    if (callee.startsWith(MESSAGE))
      messages.set(callee.slice(MESSAGE.length), oneOrAll(own.flatMap((each) => answersOf(each))));
    else mocks.set(callee, mockOf(own, keyed));
  }
  return withoutBlanks({
    kind: 'test',
    name: `does as run ${run.runId} did`,
    run: run.name,
    input: withoutBlanks(given.input, (value) => value === null),
    user: given.run.user,
    method: given.run.method,
    now: run.startTime,
    state: given.state?.values ?? null,
    mocks: Object.fromEntries(mocks),
    messages: Object.fromEntries(messages),
  });
}

function mockOf(exchanges: readonly Exchange[], keyed: boolean): Json {
  const answers = exchanges.flatMap((each) => answersOf(each));
  const [first = null] = answers;
  if (answers.every((each) => isDeepStrictEqual(each, first))) return first;
  return keyed ? exchanges.flatMap((each) => answersOf(each, each.input)) : answers;
}

/** One answer for each attempt of a failed call. For a call that succeeded in the end, only the last is recorded. */
function answersOf({ result, fault, attempts }: Exchange, when?: JsonObject): Json[] {
  if (fault) return Array.from({ length: attempts }, () => ({ ...(when && { when }), fault: faultOf(fault) }));
  if (when) return [{ when, result }];
  // A result that looks like the long form of an answer has to be wrapped in that form.
  const looksLong = [result]
    .flat()
    .some((each) => isObject(each) && Object.keys(each).some((key) => key in answerSchema.shape));
  return [looksLong ? { when: {}, result } : result];
}

function faultOf({ code, reason, detail, status }: Fault): JsonObject {
  return withoutBlanks({ code, reason, detail, status: status ?? null }, (value) => value === null);
}

function oneOrAll(items: Json[]): Json {
  return items.length === 1 ? (items[0] ?? null) : items;
}

export function withoutBlanks(
  object: JsonObject,
  isBlank = (value: Json): boolean => value === null || isDeepStrictEqual(value, {}),
): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isBlank(value)));
}

/** YAML that the loader reads back as the same data, whatever the texts look like. */
export function testYaml(test: JsonObject, notes: readonly string[] = []): string {
  const document = new Document(test, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && /^[^\p{L}]|[#{}“”‘’]/u.test(node.value) && !node.value.includes('\n'))
        node.type = 'QUOTE_DOUBLE';
    },
    Map(_, node, path) {
      node.flow =
        path.length > 3 && node.items.every(({ value }) => isScalar(value)) && JSON.stringify(node).length < 80;
    },
  });
  document.commentBefore = notes.map((note) => note.replace(/^/gm, ' ')).join('\n') || null;
  return document.toString({ lineWidth: 0 }).trimEnd();
}
