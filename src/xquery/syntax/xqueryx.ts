import type { parseScript } from 'fontoxpath';
import { messageOf } from '#model/fault.ts';

/** fontoxpath's parser. It is injected, so that callers can load it lazily. */
export type ParseScript = typeof parseScript;

/** An element of XQueryX, as the parser builds it. */
export interface Parsed {
  readonly tag: string;
  readonly attributes: Record<string, string>;
  readonly children: Parsed[];
  /** Set for text. */
  readonly data?: string;
}

/** A formula that is not XQuery, or is a part of it that Stepgate lacks. */
export class FormulaSyntaxError extends Error {
  constructor(
    readonly kind: 'syntax' | 'unsupported',
    message: string,
    readonly offset = 0,
  ) {
    super(message);
  }
}

export const TRY = '_try';
export const CATCH = '_catch';

const TRY_OR_CATCH = /(?<![\w$.:-])try\s*\{|\}\s*catch\s+([\w*:|\s-]+?)\s*\{/g;

/** The first search skips string literals. If that fails, a quote may have been XML text, so the second does not. */
const TRY_SEARCHES = [new RegExp(`'[^']*'|"[^"]*"|${TRY_OR_CATCH.source}`, 'g'), TRY_OR_CATCH];

/** The `mainModule` of a formula. */
export function parseXQueryX(source: string, parse: ParseScript): Parsed {
  try {
    return parseModule(source, parse);
  } catch (error) {
    const offset = (error as { position?: { start: { offset: number } } }).position?.start.offset;
    for (const search of source.search(TRY_OR_CATCH) >= 0 ? TRY_SEARCHES : []) {
      const module = parseWithTry(source, search, parse);
      if (module) return module;
    }
    const message = error instanceof RangeError ? 'It nests too deeply' : messageOf(error);
    throw new FormulaSyntaxError('syntax', offset === undefined ? message : '', offset);
  }
}

/**
 * fontoxpath has no `try`. It is read as `element _try {…} | "codes" | element _catch {…}`, which has the same braces.
 */
function parseWithTry(source: string, search: RegExp, parse: ParseScript): Parsed | undefined {
  let marks = 0;
  const marked = source.replace(search, (found, codes?: string) => {
    if (/^['"]/.test(found)) return found;
    marks++;
    return codes === undefined ? `element ${TRY} {` : `} | "${codes}" | element ${CATCH} {`;
  });
  try {
    const module = parseModule(marked, parse);
    // A marker that is missing from the result was inside a string literal, and has corrupted it.
    return countMarks(module) === marks ? module : undefined;
  } catch {
    return undefined;
  }
}

function countMarks({ tag, children }: Parsed): number {
  if (tag === 'tagName') return Number([TRY, CATCH].includes(children[0]?.data ?? ''));
  return children.reduce((count, child) => count + countMarks(child), 0);
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);
const text = (data: string): Parsed => ({ tag: '', attributes: {}, children: [], data });

/** Plain objects in place of a DOM, which would take as long to build as the formula takes to parse. */
const BUILDER = {
  createElementNS: (_: string, name: string): Parsed => ({ tag: localName(name), attributes: {}, children: [] }),
  createTextNode: text,
  createComment: text,
  insertBefore: (parent: Parsed, child: Parsed): number => parent.children.push(child),
  setAttributeNS: (element: Parsed, _: string, name: string, value: string): void => {
    element.attributes[localName(name)] = value;
  },
};

/** Counted in XQueryX elements, two per operator. A deeper formula would overflow the stack when evaluated. */
const MAX_DEPTH = 500;

const depthOf = ({ children }: Parsed): number =>
  1 + children.reduce((most, child) => Math.max(most, depthOf(child)), 0);

function parseModule(source: string, parse: ParseScript): Parsed {
  const options = { language: 'XQuery3.1', annotateAst: false } as Parameters<ParseScript>[1];
  const module = parse(source, options, BUILDER as never, BUILDER as never) as unknown as Parsed;
  const main = module.children.find(({ tag }) => tag === 'mainModule');
  if (!main) throw new Error('A formula is not a module');
  if (depthOf(main) > MAX_DEPTH) throw new RangeError();
  return main;
}
