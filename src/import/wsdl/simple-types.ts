import type { Element } from 'slimdom';
import type { Field, TypeName } from '#model/fields.ts';
import { MAX_CHOICES } from '../api/shape.ts';
import { all, attribute, first } from '../elements.ts';
import { type Declarations, XSD } from './documents.ts';

const BUILT_IN: readonly (readonly [RegExp, TypeName])[] = [
  [/^(\w*[iI]nteger|(unsigned)?(int|long|short|byte))$/i, 'integer'],
  [/^(decimal|double|float)$/, 'number'],
  [/^boolean$/, 'boolean'],
  [/^date$/, 'date'],
  [/^dateTime$/, 'datetime'],
  [/^anyType$/, 'any'],
];

/** The simple type that `holder` names with its attribute `name`, or has in it. Undefined if that is not declared. */
export function simpleTypeOf(holder: Element, name: string, declarations: Declarations): Field | undefined {
  const seen = new Set<Element>();
  let choices: string[] = [];
  for (let [owner, key] = [holder, name]; !seen.has(owner); key = 'base') {
    seen.add(owner);
    const named = declarations.nameIn(owner, key);
    if (named?.namespace === XSD) {
      const type = BUILT_IN.find(([pattern]) => pattern.test(named.name))?.[1] ?? 'text';
      return type === 'text' && choices.length > 0 && choices.length <= MAX_CHOICES
        ? { type, enum: choices }
        : { type };
    }
    const simple = named ? declarations.find('simpleType', owner, key) : first(owner, 'simpleType');
    if (!simple) return named ? undefined : { type: owner.localName === 'attribute' ? 'text' : 'any' };
    const restriction = first(simple, 'restriction');
    if (!restriction) return { type: 'text' };
    if (choices.length === 0) choices = all(restriction, 'enumeration').map((each) => attribute(each, 'value') ?? '');
    owner = restriction;
  }
  return undefined;
}
