import { checkSecrecy } from '#loader/fields.ts';
import { parse } from '#loader/parse.ts';
import type { Site } from '#loader/site.ts';
import { ANY, type Field, type Fields, INTEGER, listOf, objectOf, TEXT } from '#model/fields.ts';
import { fitValue } from '#model/input.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { spreadSecrecy } from '#model/secret-fields.ts';
import type { ActionOutput, ServiceAction, ServiceResponse } from '#model/service.ts';
import type { ConnectionCatalog } from '../../catalog.ts';
import { ActionFormulas } from './formulas.ts';
import { compilePaging } from './paging.ts';
import { compileRequest, compileSoap } from './request.ts';
import { typedOutput, type WrittenAction } from './schema.ts';
import { isLoginAction, type WrittenOutput, withOutputSecrets } from './secret-outputs.ts';

const OBJECT: Field = { type: 'object' };

export function compileAction(
  written: WrittenAction,
  parameters: Fields,
  site: Site,
  catalog: ConnectionCatalog,
): ServiceAction {
  const action = written.todo ? unfinished(written, written.todo, site) : written;
  const { paginate, soap } = action;
  const { input, testWith } = compileInput(action.input, site.at('input'));
  const before = new ActionFormulas(catalog, { ...under('input', input), ...under('connection', parameters) });
  const onPage = paginate ? before.with({ page: ANY }) : before;
  const request = compileRequest(action, site.at('request'), onPage, catalog);

  const response = {
    ...{ status: INTEGER, headers: OBJECT, body: spreadSecrecy(action.response.body ?? ANY), content: ANY, text: TEXT },
    ...(soap && { soapHeader: OBJECT }),
  };
  const placed = /\$page\b/.test(JSON.stringify([Object.values(action.request).map(valuesOf), soap]));
  const paging =
    paginate && compilePaging(paginate, placed, site.at('paginate'), onPage.with({ response: objectOf(response) }));
  const after = before.with({
    response: objectOf({ ...response, ...(paginate && { items: listOf(paging?.item ?? ANY) }) }),
  });
  const output = action.output ?? (paginate ? { items: '= $response.items' } : WHOLE_REPLY);

  const text = JSON.stringify(action).toLowerCase();
  const writes = action.writes ?? !['GET', 'HEAD', 'OPTIONS'].includes(request.method);
  return {
    ...{ description: action.description, input, testWith, request, paging, writes },
    ...{ todo: action.todo, accept: action.accept, ...(!action.auth && { anonymous: true }) },
    parameters: Object.keys(parameters).filter((name) => text.includes(`$connection.${name.toLowerCase()}`)),
    soap: compileSoap(action, site, onPage),
    response: { ...action.response, ...needsOf(output, paginate !== undefined) },
    output: compileOutput(
      output,
      site.at('output'),
      after,
      isLoginAction(String(site.path.at(-1)), action.request.url ?? action.request.path),
    ),
    repeatable: action.repeatable ?? (!writes || ['PUT', 'DELETE'].includes(request.method)),
    timeoutSeconds: action.timeout,
  };
}

/** Its callers are checked against its inputs and outputs. Its formulas are left alone, as a draft. */
function unfinished(action: WrittenAction, reason: string, site: Site): WrittenAction {
  site.at('todo').report('unfinished-service', { reason });
  const blank = (each: Json): Json => ({ type: 'any', ...(isTyped(each) && each), value: null });
  const output = Object.entries(action.output ?? WHOLE_REPLY).map(([name, each]) => [name, blank(each)]);
  const request = { method: action.request.method ?? 'POST', path: '' };
  return { ...action, request, soap: undefined, paginate: undefined, output: Object.fromEntries(output) };
}

function isTyped(output: Json): output is JsonObject {
  return isObject(output) && 'value' in output && typeof output.type === 'string' && !output.type.includes('$');
}

const WHOLE_REPLY = { status: '= $response.status', body: '= $response.body' };

function under(root: string, fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).map(([name, field]) => [`${root}.${name}`, field]));
}

/** Without a map's keys, since a query parameter may be named `$page`. */
function valuesOf(written: Json): Json {
  return isObject(written) ? Object.values(written) : written;
}

function compileInput(written: WrittenAction['input'], site: Site): Pick<ServiceAction, 'input' | 'testWith'> {
  const input: Record<string, Field> = {};
  const samples: JsonObject = {};
  for (const [name, each] of Object.entries(written)) {
    const { testWith, ...field }: Field & { testWith?: Json } = each;
    checkSecrecy(field, site.at(name));
    input[name] = spreadSecrecy(field);
    if (testWith !== undefined) samples[name] = testWith;
    for (const [key, value] of Object.entries({ testWith, default: field.default })) {
      const [misfit] = value === undefined ? [] : fitValue(field, value, name).misfits;
      if (misfit) site.at(name, key).report('value-mismatch', { detail: `${misfit.field} ${misfit.message}.` });
    }
  }
  return { input, testWith: samples };
}

function needsOf(output: JsonObject, paged: boolean): Pick<ServiceResponse, 'reads' | 'structured'> {
  const formulas = JSON.stringify(output);
  const whole = /\$response(?!\.)/i.test(formulas);
  const read = (part: string): boolean => whole || formulas.toLowerCase().includes(`$response.${part}`);
  return {
    reads: (['body', 'text'] as const).filter((part) => read(part) || (part === 'body' && (paged || read('content')))),
    structured: paged || /\$response[./](body|content)[./]/i.test(formulas),
  };
}

function compileOutput(
  written: JsonObject,
  site: Site,
  formulas: ActionFormulas,
  isLogin: boolean,
): Record<string, ActionOutput> {
  const compile = (name: string, each: Json, here: Site): WrittenOutput => {
    if (!isTyped(each)) return { name, formula: each, value: formulas.value(each, here) };
    const { value = null, ...field } = parse(typedOutput, each, here) ?? { type: 'any' as const };
    checkSecrecy(field, here);
    return { name, formula: value, value: formulas.value(value, here.at('value')), field };
  };
  return withOutputSecrets(
    Object.entries(written).map(([name, each]) => compile(name, each, site.at(name))),
    isLogin,
  );
}
