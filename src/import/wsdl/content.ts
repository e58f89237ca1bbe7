import type { Element } from 'slimdom';
import { attribute, first } from '../elements.ts';
import type { Declarations } from './documents.ts';

/** An `element`, `attribute` or `any` of a complex type, with what the groups around it add. */
export interface Particle {
  readonly element: Element;
  readonly isOptional: boolean;
  readonly repeats: boolean;
}

export interface Content {
  readonly particles: readonly Particle[];
  /** The `extension` or `restriction` whose `base` is the type of its text. */
  readonly text?: Element;
  /** Several elements repeat as a group, which members that are each a list cannot say. */
  readonly interleaves: boolean;
  /** The bases and groups that are not declared anywhere. */
  readonly unknown: readonly string[];
}

/** More than any real type needs. Limits exponential expansion, as when each group uses the next one twice. */
const MAX_STEPS = 20_000;

function repeats(element: Element): boolean {
  return !['0', '1'].includes(attribute(element, 'maxOccurs') ?? '1');
}

/** What a complex type holds, in order, after what it inherits. */
export function contentOf(type: Element, declarations: Declarations): Content {
  const particles: Particle[] = [];
  const unknown: string[] = [];
  let text: Element | undefined;
  let [interleaves, steps] = [false, 0];

  const enter = (kind: string, holder: Element, name: string, around: Around): void => {
    const found = declarations.find(kind, holder, name);
    if (found && !around.within.includes(found)) walk(found, { ...around, within: [...around.within, found] });
    else unknown.push(attribute(holder, name) ?? kind);
  };
  const walk = (parent: Element, outer: Around): void => {
    for (const child of parent.children) {
      const kind = child.localName;
      if (++steps > MAX_STEPS) return void unknown.push('its groups, which are too many');
      if (attribute(child, 'maxOccurs') === '0' || attribute(child, 'use') === 'prohibited') continue;
      const isOptional = outer.isOptional || parent.localName === 'choice' || attribute(child, 'minOccurs') === '0';
      const around = { ...outer, isOptional, repeats: outer.repeats || repeats(child) };
      if (kind === 'attribute')
        particles.push({ element: child, isOptional: attribute(child, 'use') !== 'required', repeats: false });
      else if (kind === 'element' || kind === 'any') {
        if (!outer.onlyAttributes) particles.push({ element: child, isOptional, repeats: around.repeats });
      } else if (kind === 'group' || kind === 'attributeGroup') enter(kind, child, 'ref', around);
      else if (kind === 'extension' || kind === 'restriction') {
        const isComplex = declarations.find('complexType', child, 'base') !== undefined;
        const isBuiltIn = declarations.nameIn(child, 'base')?.name === 'anyType';
        if (!isComplex && parent.localName === 'simpleContent') text = child;
        // A restriction repeats the elements that it keeps.
        else if (!isBuiltIn)
          enter('complexType', child, 'base', {
            ...around,
            onlyAttributes: around.onlyAttributes || kind === 'restriction',
          });
        walk(child, around);
      } else if (/^(sequence|choice|all|simpleContent|complexContent)$/.test(kind)) {
        interleaves ||=
          kind === 'sequence' &&
          around.repeats &&
          child.children.length - Number(Boolean(first(child, 'annotation'))) > 1;
        walk(child, around);
      }
    }
  };
  walk(type, { within: [type], isOptional: false, repeats: false, onlyAttributes: false });
  return { particles, text, interleaves, unknown };
}

interface Around {
  readonly within: readonly Element[];
  readonly isOptional: boolean;
  readonly repeats: boolean;
  readonly onlyAttributes: boolean;
}
