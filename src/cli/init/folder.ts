import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, type JSONPath, modify, type ParseError, parse } from 'jsonc-parser';
import type { Json } from '#model/json.ts';

/** A folder that `init` sets up. Existing files are added to, and never replaced. */
export class ProjectFolder {
  /** The files that were made or changed. */
  readonly written = new Set<string>();
  /** What could not be done, and is left to the user. */
  readonly notes: string[] = [];

  constructor(private readonly root: string) {}

  create(file: string, text: string): void {
    if (this.read(file) === undefined) this.write(file, text);
  }

  /** Only for a file that is generated. */
  write(file: string, text: string): void {
    if (this.read(file) === text) return;
    const target = path.resolve(this.root, file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, text);
    this.written.add(file);
  }

  addLines(file: string, lines: readonly string[]): void {
    const text = this.read(file) ?? '';
    const present = text.split('\n').map((line) => line.trim());
    const added = lines.filter((line) => !present.includes(line)).map((line) => line + lineEnd(text));
    if (added.length === 0) return;
    fs.appendFileSync(path.resolve(this.root, file), (/[^\n]$/.test(text) ? lineEnd(text) : '') + added.join(''));
    this.written.add(file);
  }

  /** Adds an item to a list in one of an editor's files, which may hold comments. */
  addToList(file: string, place: JSONPath, item: Json): void {
    const text = (this.read(file) ?? '').replace(/^\uFEFF/, '');
    const errors: ParseError[] = [];
    const settings = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors.length > 0 || text.includes('\uFFFD')) {
      this.notes.push(`${file} is not valid JSON in UTF-8, so it was left as it is. Fix it, and run init again.`);
      return;
    }
    const items: Json[] = [place.reduce((value, key) => value?.[key], settings) ?? []].flat();
    if (items.some((each) => isDeepStrictEqual(each, item))) return;
    const formattingOptions = { insertSpaces: true, tabSize: 2, eol: lineEnd(text), insertFinalNewline: true };
    this.write(file, applyEdits(text, modify(text, place, [...items, item], { formattingOptions })));
  }

  private read(file: string): string | undefined {
    const target = path.resolve(this.root, file);
    return fs.existsSync(target) ? fs.readFileSync(target, 'utf8') : undefined;
  }
}

function lineEnd(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}
