import { closingBrace } from '#xquery/check/formula-source.ts';
import { asFormula, asValue, type Parts, type TemplatePart } from '../../formulas.ts';
import { parsePath, readPath, renameFields } from './references.ts';
import type { ProcessScope } from './scope.ts';

/** What stands in braces is a formula if it begins as one. Other braces, as in JSON or CSS, are text. */
const OPENING = /\{\{|\}\}|\{(?=\s*(?:\$\w|[\w:-]+\(|-?[\d.]+\s*\}|(?:let|for) \$|if \())/g;

/** Informatica's text with `{formulas}` in it. */
export function partsOf(content: string, scope: ProcessScope): Parts {
  const parts: TemplatePart[] = [];
  const escapes = content.includes('{{');
  const opening = new RegExp(OPENING);
  let text = '';
  let at = 0;
  for (let found = opening.exec(content); found; found = opening.exec(content)) {
    const [mark] = found;
    text += content.slice(at, found.index);
    at = found.index;
    const close = mark === '{' ? closingBrace(content, at) : undefined;
    if (close !== undefined) {
      parts.push(text, { code: formulaIn(content.slice(at + 1, close), scope) });
      [text, at, opening.lastIndex] = ['', close + 1, close + 1];
    } else if (mark === '{') break;
    else if (escapes) [text, at] = [text + mark.charAt(0), at + 2];
  }
  return [...parts, text + content.slice(at)].filter((part) => part !== '');
}

function formulaIn(written: string, scope: ProcessScope): string {
  const path = parsePath(written, scope);
  const isPath = path && (scope.isKnown(path.group, path.name) || !/ (-|div|mod|and|or|eq|ne) /.test(written));
  return isPath ? readPath(path, scope) : renameFields(written, scope);
}

export function contentAsFormula(content: string, scope: ProcessScope): string {
  return asFormula(partsOf(content, scope));
}

export function contentAsValue(content: string, scope: ProcessScope): string {
  return asValue(partsOf(content, scope), (code) => code.startsWith('$'));
}
