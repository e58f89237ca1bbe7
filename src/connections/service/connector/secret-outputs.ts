import { ANY, type Field } from '#model/fields.ts';
import type { Json } from '#model/json.ts';
import { holdsSecret, leavesOf, withSecrets, withSecretsByName } from '#model/secret-fields.ts';
import { isSecretName } from '#model/secrets.ts';
import type { ActionOutput } from '#model/service.ts';

export interface WrittenOutput extends ActionOutput {
  readonly name: string;
  readonly formula: Json;
}

/** The names after `$response`, in lower case. */
type Path = readonly string[];

/** Whether the reply is likely to hold credentials. */
export function isLoginAction(name: string, path: string): boolean {
  const words = `${name} ${path.replace(/\{.*?\}|\$[\w.]+/g, '')}`;
  return /log[io]n(?!s)|sign.?in|authenticat|authori[sz]e|oauth|token(?!s)|\bauth\b/i.test(words);
}

/** An action's outputs, with the secrets that they declare, are named like, or take from the reply. */
export function withOutputSecrets(outputs: readonly WrittenOutput[], isLogin: boolean): Record<string, ActionOutput> {
  const declared = outputs.flatMap(({ field, formula }) => (field?.secret === true ? pathsIn(formula) : []));
  const marked = outputs.map(({ name, formula, value, field }): [string, ActionOutput] => {
    const named = withSecretsByName({ [name]: field ?? value.type })[name] ?? ANY;
    const type = withSecrets(named, { ...ANY, secret: secrecyOf(formula, named, declared, isLogin) });
    if (!holdsSecret(type)) return [name, { value, field }];
    return [name, field ? { value, field: type } : { value: { ...value, type } }];
  });
  return Object.fromEntries(marked);
}

/** `declared` leads to the parts of the reply that other outputs declare secret. */
function secrecyOf(formula: Json, type: Field, declared: readonly Path[], isLogin: boolean): Field['secret'] {
  const paths = pathsIn(formula);
  const readsText = paths.some(([part]) => part === 'text');
  const isCredential = (path: Path): boolean =>
    isSecretName(path.at(-1) ?? '') || declared.some((secret) => secret.length > 1 && startsWith(path, secret));
  if ((isLogin && readsText) || (typeof formula === 'string' && paths.some(isCredential))) return 'inferred';
  const holdsCredential = (path: Path): boolean =>
    isCredential(path) || ['', 'headers'].includes(path.join()) || declared.some((secret) => startsWith(secret, path));
  const isOpen = leavesOf(type).some((leaf) => leaf.type === 'any' || leaf.type === 'object');
  return paths.some(holdsCredential) || (readsText && declared.length > 0) || (isLogin && isOpen)
    ? 'within'
    : undefined;
}

function pathsIn(formula: Json): Path[] {
  const found = JSON.stringify(formula)
    .toLowerCase()
    .matchAll(/\$response((?:[./][\w-]+|\[\d+\])*)/g);
  return [...found].map(([, path = '']) => path.split(/[./]|\[\d+\]/).filter(Boolean));
}

function startsWith(path: Path, start: Path): boolean {
  return start.every((name, index) => path[index] === name);
}
