import { z } from 'zod';
import type { Site } from '#loader/site.ts';
import { oneOf } from '#loader/synonyms.ts';
import { TEXT } from '#model/column-types.ts';
import { MASK_RULES, type MaskRule } from '#model/mapping-steps.ts';
import { columnName } from '../../check/keys.ts';
import type { Shape } from '../../check/shape.ts';
import { type Compiled, defineMappingStep } from '../../check/step-kind.ts';

// `ssn: null` is how one would write that rule. YAML reads it as no value, whose text is the rule's name.
export const maskRules = z.record(columnName, oneOf(MASK_RULES, { creditCard: 'card', nullify: 'null' }));

/** `mask`: replaces values by others that look like them. */
export const mask = defineMappingStep('mask', {
  schema: z.strictObject({ mask: maskRules.describe('Each field to mask, with its rule.') }),
  compile: ({ mask }, { site, shape }) => compileRules(mask, site.at('mask'), shape),
});

export function compileRules(
  rules: Readonly<Record<string, MaskRule>>,
  site: Site,
  shape: Shape,
): Compiled<'mask'> | undefined {
  const unknown = Object.keys(rules).filter((name) => !shape.typeOf(name));
  for (const name of unknown) site.at(name).reportKey('unknown-name', { what: 'field', name, known: shape.names });
  const hashed = Object.keys(rules)
    .filter((name) => rules[name] === 'hash')
    .map((name) => ({ name, type: TEXT }));
  return unknown.length > 0 ? undefined : { keys: { rules }, shape: shape.with(...hashed) };
}
