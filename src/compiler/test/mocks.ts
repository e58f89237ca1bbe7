import { parse } from '#loader/parse.ts';
import type { Site } from '#loader/site.ts';
import { ANY, type Field, objectOf } from '#model/fields.ts';
import { isObject, type Json } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import type { Callee } from './callees.ts';
import type { Mock, MockAnswer } from './model.ts';
import { answerSchema } from './schema.ts';
import { checkNames, fitGiven } from './values.ts';

export function readMock(written: Json, callee: Callee, site: Site): Mock {
  if (!isSeries(written, callee.output)) return { answers: readAnswer(written, callee, site), always: true, site };
  return { answers: written.flatMap((each, index) => readAnswer(each, callee, site.at(index))), always: false, site };
}

/** Whether a mock lists one answer per call, rather than being a single result that is itself a list. */
function isSeries(written: Json, output: Field): written is Json[] {
  if (!Array.isArray(written)) return false;
  return output.type !== 'list' || written.some((each) => Array.isArray(each) || isLongForm(each, output));
}

/** Whether it is `{ when, after, result, fault }`, and not a result whose fields happen to have such names. */
function isLongForm(written: Json, output: Field): boolean {
  if (!isObject(written)) return false;
  const keys = Object.keys(written);
  if (!keys.every((key) => Object.hasOwn(answerSchema.shape, key))) return false;
  if (output.type === 'list') return 'fault' in written || Array.isArray(written.result);
  return keys.some((key) => matchName(key, Object.keys(output.fields ?? {})) === undefined);
}

function readAnswer(written: Json, { name, input, output }: Callee, site: Site): MockAnswer[] {
  const fit = (result: Json, at: Site): Json => fitGiven(result, output, `field of ${name} called`, at);
  if (!isLongForm(written, output)) return [{ result: fit(written, site) }];
  const keys = parse(answerSchema, written, site);
  if (!keys) return [];
  const { when, after, result = null, fault } = keys;
  if (fault && result !== null)
    site.at('result').reportKey('misplaced', { what: '"result"', because: 'it has a fault' });
  if (when) checkNames(when, input ? objectOf(input) : ANY, `input of ${name} called`, site.at('when'));
  return [{ when, afterSeconds: after, fault, result: fault ? null : fit(result, site.at('result')) }];
}
