import { randomUUID } from 'node:crypto';
import fontoxpath from 'fontoxpath';
import { Attr, Document, type Element, Node } from 'slimdom';
import { mapValues } from '#model/collections.ts';
import { own } from '#model/names.ts';
import { parameterAt, SIGNATURES } from '../syntax/functions.ts';
import type { Evaluation, Library } from './evaluation.ts';
import { type Item, isMap, type Member, Temporal } from './items.ts';
import { LIBRARY_NAMESPACE, PRELUDE_NAMESPACE } from './xqueryx.ts';

/** The context available to a function called from XQuery. */
export interface CallContext {
  readonly evaluation: Evaluation;
  readonly library: Library;
}

/** The key that distinguishes a frozen item from a map. It is random, so data cannot forge it. */
const KIND = `kind-${randomUUID()}`;
const TEMPORAL_TYPES = ['dateTime', 'date', 'time', 'dayTimeDuration', 'yearMonthDuration', 'duration'];

/**
 * A frozen sequence is one that can pass through JavaScript: each date, time, duration and attribute is encoded as a
 * map.
 */
const PRELUDE = `module namespace sg = "${PRELUDE_NAMESPACE}";
declare function sg:freeze($items) {
  $items ! (
    if (. instance of attribute()) then map { "${KIND}": "attribute", "name": local-name(.), "text": string(.) }
    else if (. instance of node() or . instance of xs:string or . instance of xs:numeric or . instance of xs:boolean) then .
    else if (. instance of array(*)) then array:for-each(., sg:freeze-member#1)
    else if (. instance of map(*)) then map:merge(map:for-each(., function($key, $value) { map { string($key): sg:freeze-member($value) } }))
    ${TEMPORAL_TYPES.map((type) => `else if (. instance of xs:${type}) then map { "${KIND}": "${type}", "text": string(.) }`).join('\n')}
    else string(.))
};
declare function sg:freeze-member($items) { if (count($items) > 1) then array { sg:freeze($items) } else sg:freeze($items) };
declare function sg:thaw($items) {
  $items ! (
    if (. instance of array(*)) then array:for-each(., sg:thaw#1)
    else if (not(. instance of map(*))) then .
    ${TEMPORAL_TYPES.map((type) => `else if (map:get(., "${KIND}") = "${type}") then xs:${type}(?text)`).join('\n')}
    else map:merge(map:for-each(., function($key, $value) { map { $key: sg:thaw($value) } })))
};
declare function sg:number($items) { $items ! [., position()] };
declare function sg:unmarked($attributes, $mark) { $attributes[name(.) ne $mark] };
declare function sg:attribute($items, $name) {
  $items[. instance of element()] ! (@*[name(.) eq $name], Q{${LIBRARY_NAMESPACE}}call("#attribute", ., $name))
};
declare function sg:members($array) { $array?* };
declare function sg:spread($items) { $items ! (if (. instance of element()) then Q{${LIBRARY_NAMESPACE}}call("#spread", .) else .) };
declare function sg:ordered($tuples, $modifiers) {
  let $all := array { $tuples }
  return Q{${LIBRARY_NAMESPACE}}call("#order", $all?* ! array:get(., 1), $modifiers) ! array:get($all, .)
};
declare function sg:sort($items, $key) {
  sg:ordered($items ! [[array { Q{${LIBRARY_NAMESPACE}}call("#values", sg:freeze($key(.))) }], .], "") ! array:get(., 2)
};`;

function mapMembers(item: Member, change: (member: Member) => Member): Member {
  if (item === null || typeof item !== 'object' || item instanceof Node) return item;
  if (Array.isArray(item)) return item.map(change);
  return Object.fromEntries(Object.entries(item).map(([key, member]) => [key, change(member)]));
}

function receive(item: Member): Member {
  if (!isMap(item) || !(KIND in item)) return mapMembers(item, receive);
  const text = String(item.text);
  if (item[KIND] !== 'attribute') return new Temporal(String(item[KIND]), text);
  return Object.assign(new Document().createAttributeNS(null, String(item.name)), { value: text });
}

function send(item: Member): Member {
  if (item instanceof Attr) return item.value;
  return item instanceof Temporal ? { [KIND]: item.type, text: item.text } : mapMembers(item, send);
}

const integers = fontoxpath.createTypedValueFactory('xs:integer*');

/** JavaScript's numbers would all be doubles. fontoxpath cuts an integer that it is given to 32 bits. */
function sendAll(items: readonly Item[]): unknown {
  const small = items.length > 0 && items.every((item) => typeof item === 'number' && Object.is(item | 0, item));
  return small ? integers(items as number[], fontoxpath.domFacade) : items.map(send);
}

const TAKES_UNSET = new Set(['text', 'truth', 'items', 'values', 'whole']);

function answer({ evaluation, library }: CallContext, name: string, given: readonly Item[][]): unknown {
  try {
    const signature = own(SIGNATURES, name);
    const parameters = given.map((_, index) => (signature ? parameterAt(signature, index) : 'items'));
    const args = parameters.map((parameter, index) =>
      evaluation.argument(parameter, (given[index] ?? []).map(receive) as Item[]),
    );
    if (parameters.some((parameter, index) => args[index] === null && !TAKES_UNSET.has(parameter))) return [];
    return sendAll([library[name]?.apply(evaluation, args as never[]) ?? []].flat());
  } catch (error) {
    evaluation.thrown = error;
    throw error;
  }
}

// fontoxpath registers functions and modules globally, so per-evaluation state is passed with each call.
for (let count = 0; count <= 5; count++) {
  fontoxpath.registerCustomXPathFunction(
    { namespaceURI: LIBRARY_NAMESPACE, localName: 'call' },
    ['xs:string', ...Array<string>(count).fill('item()*')],
    'item()*',
    ({ currentContext }, name: string, ...given: Item[][]) => answer(currentContext, name, given),
  );
}
fontoxpath.registerXQueryModule(PRELUDE);
fontoxpath.finalizeModuleRegistration();

/** The items of a query whose result is frozen. A variable that is an array in JavaScript is one in XQuery. */
export function execute(
  query: Element | string,
  variables: Readonly<Record<string, Member>>,
  caller: CallContext,
): Item[] {
  const sent = mapValues(variables, (value) => send(value));
  const { evaluateXPath } = fontoxpath;
  const items = evaluateXPath(query, null, null, sent, evaluateXPath.ALL_RESULTS_TYPE, {
    language: evaluateXPath.XQUERY_3_1_LANGUAGE,
    currentContext: caller,
    nodesFactory: caller.evaluation.boxes.document as never,
    moduleImports: { sg: PRELUDE_NAMESPACE },
  });
  return (items as Item[]).map(receive) as Item[];
}
