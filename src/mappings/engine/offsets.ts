import { hasOffset } from '#expressions/coerce.ts';
import { notationOf } from '#model/column-types.ts';
import type { Work } from '../task/work.ts';
import type { RowQuery } from './rows.ts';

const SAMPLE_ROWS = 1000;

/**
 * Marks a source's text fields whose times are written with an offset, so that formulas count elapsed hours between
 * them. A parsed value cannot say whether it had an offset, since it must equal the same local time without one.
 */
export async function markOffsets({ duck, mapping, platform }: Work, rows: RowQuery): Promise<RowQuery> {
  const matters = platform.manifest.timezone !== 'UTC' && /ADD_TO_DATE|DATE_DIFF/i.test(JSON.stringify(mapping));
  const texts = rows.fields.filter(({ type }) => type.kind === 'text');
  if (!matters || texts.length === 0 || rows.checks.length > 0) return rows;
  const sample = await duck.query(
    `SELECT ${texts.map(({ sql }) => `right(${sql}, 40)`)} FROM (${rows.sql}) LIMIT ${SAMPLE_ROWS}`,
  );
  const marked = new Set(texts.filter((_, index) => sample.some((row) => hasOffset(row[index] ?? ''))));
  const fields = rows.fields.map((field) => {
    const type = { ...field.type, kind: 'text', notation: notationOf(field.type), hasOffsets: true } as const;
    return marked.has(field) ? { ...field, type } : field;
  });
  return { ...rows, fields };
}
