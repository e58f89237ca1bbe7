import { ANY, BOOLEAN, type Field, INTEGER, listOf, memberType } from '#model/fields.ts';
import { matchName } from '#model/names.ts';
import { either, holdsDates, itemOf, mayBeList, pickedFrom } from '../check/types.ts';
import { memberOf } from '../values.ts';
import { asItems } from './coerce.ts';
import { constant, derive, isPath, local, quote, type Term, using } from './term.ts';

// JSONata flattens what a path or an array constructor gathers, and unwraps a sequence of one. All here is written so
// that a list of one, and a list of lists, stay what they are.

/** Like `memberOf`. Undefined if the shape is known and has no such member. */
export function member(owner: Term, name: string): Term | undefined {
  const type = memberType(owner.type, name);
  if (!type) return undefined;
  if (owner.constant) return constant(memberOf(owner.constant.value, name) ?? (type.type === 'list' ? [] : null), type);
  const key = owner.type.fields && matchName(name, Object.keys(owner.type.fields));
  const unset = type.type === 'list' ? '[]' : 'null';
  if (key === undefined || key.includes('`') || key in Object.prototype) {
    const found = derive([owner], `$_get(${owner.code}, ${quote(name)})`, ANY);
    return { ...(type.type === 'list' && owner.type.type !== 'list' ? asItems(found) : found), type };
  }
  const step = /^(?!(and|or|in|true|false|null|function)$)[A-Za-z_]\w*$/.test(key) ? key : `\`${key}\``;
  const set = (path: string): string => (type.type === 'list' ? `$type(${path}) = "array"` : `$exists(${path})`);
  // A key that is missing on the way is the same as a null, so a deeper path needs only its own guard.
  const guarded = /^\(\$exists\((.+)\) \? \1 : null\)$/.exec(owner.code)?.[1];
  const from = guarded && isPath(guarded) ? { ...owner, code: guarded } : owner;
  return derive(
    [owner],
    using([from], (of) => `${set(`${of}.${step}`)} ? ${of}.${step} : ${unset}`),
    type,
  );
}

/** `[position]`, counted from 1. */
export function itemAt(sequence: Term, position: Term | 'last'): Term | undefined {
  const type = pickedFrom(sequence.type);
  if (holdsDates(sequence.type) && !holdsDates(type)) return undefined;
  if (position !== 'last' && position.constant?.value === 1 && !mayBeList(sequence.type)) return sequence;
  const items = asItems(sequence);
  return position === 'last'
    ? derive([items], lastOf(items), type)
    : derive([items, position], nthOf(items, position), type);
}

const lastOf = (items: Term): string => using([items], (list) => `$count(${list}) > 0 ? ${list}[-1] : null`);

function nthOf(items: Term, position: Term): string {
  const known = position.constant?.value;
  if (typeof known === 'number' && known >= 1) {
    return using([items], (list) => `$count(${list}) > ${known - 1} ? ${list}[${known - 1}] : null`);
  }
  return using([items, position], (list, at) => {
    const within = `$type(${at}) = "number" and ${at} >= 1 and ${at} <= $count(${list})`;
    return `${within} ? $filter(${list}, function($_v, $_i) { $_i + 1 = ${at} }) : null`;
  });
}

export function tailOf(sequence: Term): Term {
  const items = asItems(sequence);
  return derive([items], `$append([], $filter(${items.code}, function($_v, $_i) { $_i > 0 })[])`, items.type);
}

export function countOf(sequence: Term): Term {
  return derive([sequence], `$count(${asItems(sequence).code})`, INTEGER, { sure: true });
}

export function isEmpty(sequence: Term): Term {
  const { type, code } = sequence;
  const test = mayBeList(type) ? `(${countOf(sequence).code} = 0)` : `(${code} = null)`;
  return derive([sequence], test, BOOLEAN, { sure: true });
}

/** The common type of these, unless it would lose the fact that some of them are dates. */
export function commonType(types: readonly Field[]): Field | undefined {
  const common = either(types);
  const forgets = (type: Field): boolean =>
    holdsDates(type) && JSON.stringify(either([type])) !== JSON.stringify(common);
  return types.some(forgets) ? undefined : common;
}

/** `(a, b)`: the items of all of them. */
export function concatenate(sequences: readonly Term[]): Term | undefined {
  const lists = sequences.map(asItems);
  const type = commonType(lists.map((list) => itemOf(list.type)));
  if (!type) return undefined;
  const known = lists.map((list) => list.constant?.value);
  if (known.every((list) => list !== undefined)) return constant(known.flat(), listOf(type));
  const spread = sequences.map((each, index) =>
    each.sure && !mayBeList(each.type) ? each.code : parenthesised(lists[index] ?? each),
  );
  return derive(lists, `[${spread.join(', ')}]`, listOf(type));
}

/** A list with each of these as one item, even where it is null or a list. */
export function listFrom(items: readonly Term[]): Term {
  const type = listOf(either(items.map((item) => item.type)));
  const known = items.map((item) => item.constant?.value);
  if (known.every((item) => item !== undefined)) return constant(known, type);
  const codes = items.map((item) => {
    if (item.constant || !mayBeList(item.type)) return item.code;
    if (item.type.type === 'list') return `[${parenthesised(item)}]`;
    return using([item], (name) => `$type(${name}) = "array" ? [[${name}]] : ${name}`);
  });
  return derive(items, `[${codes.join(', ')}]`, type);
}

/** Within an array constructor, another is kept as an item, and any other list is spread. */
const parenthesised = ({ code }: Term): string => (code.startsWith('[') ? `(${code})` : code);

/** `change` gets the same variable at every nesting depth, so its code must not refer to an outer item. */
export function mapItems(items: Term, change: (item: Term) => Term): Term {
  const item = local('$_item', ANY);
  const type = itemOf(items.type);
  const changed = change({ ...(type.type === 'list' ? asItems(item) : item), type });
  const code = `$append([], $map(${items.code}, function($_item) { ${changed.code} })[])`;
  return derive([items, changed], code, listOf(changed.type));
}
