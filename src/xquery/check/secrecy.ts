import { ANY, type Field } from '#model/fields.ts';
import { holdsSecret, strongestSecrecy, withSecrets } from '#model/secret-fields.ts';
import type { Syntax } from '../syntax/syntax.ts';

/** The functions that give the same result for a sealed value as for the clear one, or only pass it on. */
const STRUCTURAL =
  /^(boolean|not|and|or|empty|exists|util:isNull|(list:)?(count|head|tail)|list:append|list:list|reverse)$/;

/** These only move the items of their first argument, and compute with the others. */
const POSITIONAL = /^(subsequence|remove)$/;

export interface Secrecy {
  /** The type, marked wherever it may hold a secret. */
  readonly type: Field;
  /** It needs a secret in clear, which a state machine never has. */
  readonly opens: boolean;
}

/** What one node of a formula does with the secrets among its `operands`, which are in the order of writing. */
export function secrecyOf(syntax: Syntax, type: Field, operands: readonly Field[]): Secrecy {
  const secrets = operands.filter(holdsSecret);
  const moving = (sources: readonly Field[]): Secrecy => ({ type: sources.reduce(withSecrets, type), opens: false });
  if (secrets.length === 0) return { type, opens: false };
  if (syntax.kind === 'flwor' || (syntax.kind === 'path' && isMember(syntax.step))) return moving(operands.slice(-1));
  if (syntax.kind === 'filter') return moving(operands.slice(0, 1));
  if (syntax.kind === 'if') return moving(operands.slice(1));
  if (syntax.kind === 'sequence' || (syntax.kind === 'call' && STRUCTURAL.test(syntax.name))) return moving(secrets);
  if (syntax.kind === 'call' && POSITIONAL.test(syntax.name)) {
    return { ...moving(operands.slice(0, 1)), opens: operands.slice(1).some(holdsSecret) };
  }
  // Sealed text can be embedded in other text.
  const joins = syntax.kind === 'call' && ['||', 'concat'].includes(syntax.name);
  return {
    type: withSecrets(type, { ...ANY, secret: strongestSecrecy(secrets) }),
    opens: !joins || secrets.some((each) => each.type !== 'text'),
  };
}

function isMember(step: Syntax): boolean {
  return step.kind === 'filter' ? isMember(step.of) : step.kind === 'child' && !step.name.startsWith('@');
}
