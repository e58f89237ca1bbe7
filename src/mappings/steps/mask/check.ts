import { z } from 'zod';
import type { Site } from '#loader/site.ts';
import { oneOf } from '#loader/synonyms.ts';
import { TEXT } from '#model/column-types.ts';
import type { StepTraits } from '#model/mapping-steps.ts';
import { columnName } from '../../check/keys.ts';
import type { RowShape } from '../../check/shape.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const MASK_RULES = [
  'key',
  'email',
  'phone',
  'ssn',
  'card',
  'name',
  'date',
  'number',
  'hash',
  'redact',
  'null',
] as const;
export type MaskRule = (typeof MASK_RULES)[number];

// YAML parses `ssn: null` as a null value, so null is accepted as the name of that rule.
export const maskRules = z.record(columnName, oneOf(MASK_RULES, { creditCard: 'card', nullify: 'null' }));

export interface MaskPlan extends StepTraits {
  readonly rules: Readonly<Record<string, MaskRule>>;
}

/** `mask`: replaces values with realistic substitutes. */
export const mask = defineMappingStep({
  schema: z.strictObject({ mask: maskRules.describe('Each field to mask, with its rule.') }),
  compile: ({ mask }, { site, shape }) => compileRules(mask, site.at('mask'), shape),
});

export function compileRules(
  rules: Readonly<Record<string, MaskRule>>,
  site: Site,
  shape: RowShape,
): CompiledStep<MaskPlan> | undefined {
  const unknown = Object.keys(rules).filter((name) => !shape.typeOf(name));
  for (const name of unknown) site.at(name).reportKey('unknown-name', { what: 'field', name, known: shape.names });
  const hashed = Object.keys(rules)
    .filter((name) => rules[name] === 'hash')
    .map((name) => ({ name, type: TEXT }));
  return unknown.length > 0
    ? undefined
    : { plan: { rules, masks: Object.keys(rules), lineage: [] }, shape: shape.with(...hashed) };
}
