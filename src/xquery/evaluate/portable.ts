import type { Portable } from '#model/formula.ts';
import type { Json } from '#model/json.ts';
import type { Manifest } from '#model/manifest.ts';
import { own } from '#model/names.ts';
import { convertValue } from '../syntax/convert.ts';
import { memberOf, textOf } from '../values.ts';

/** What formulas know of the project. */
export type FormulaSettings = Pick<Manifest, 'lookups' | 'timezone' | 'org'>;

export interface EvaluateOptions {
  readonly manifest: FormulaSettings;
  /** In milliseconds since 1970. Default: the present. */
  readonly now?: number;
}

/** `variables` has the fields by the names of the scope that `value` was compiled in. XML comes back as text. */
export async function evaluatePortable(
  value: Portable,
  variables: Readonly<Record<string, Json>>,
  options: EvaluateOptions,
): Promise<Json> {
  const evaluate = (part: Portable): Promise<Json> => evaluatePortable(part, variables, options);
  switch (value.kind) {
    case 'literal':
      return value.value;
    case 'path':
      return value.members.reduce(memberOf, own(variables, value.field) ?? null);
    case 'convert':
      return convertValue(await evaluate(value.value), value.to, value.label);
    case 'list':
      return Promise.all(value.items.map(evaluate));
    case 'map': {
      const members = Object.entries(value.members).map(async ([key, member]) => [key, await evaluate(member)]);
      return Object.fromEntries(await Promise.all(members));
    }
    case 'text': {
      const parts = value.parts.map(async (part) => (typeof part === 'string' ? part : textOf(await evaluate(part))));
      return (await Promise.all(parts)).join('');
    }
    case 'formula': {
      const { runQuery } = await import('./query.ts');
      return runQuery(value, variables, { settings: options.manifest, xml: 'text', now: options.now });
    }
  }
}
