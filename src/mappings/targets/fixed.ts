import { attempted, failureReason, quoteName, quoteText } from '#expressions/value.ts';
import { isNumeric, TEXT } from '#model/column-types.ts';
import { formatted, type TargetFileWriter, writeLines } from './writer.ts';

/** Numbers are aligned right and all else left. A value that is too long fails its row, and is never cut. */
export const writeFixed: TargetFileWriter = (work, target, formulas, columns, file) => {
  const cells = columns.map(({ value, width = 0 }) => {
    const text = { ...formatted(value, target), label: value.label };
    const fits = (sql: string): string =>
      `CASE WHEN length(${sql}) <= ${width} AND (${target.lineBreaks ?? false} OR NOT regexp_matches(${sql}, '[\\r\\n]')) THEN ${sql} END`;
    const { sql } = formulas.stage(
      attempted([text], TEXT, fits, (each) =>
        failureReason(text, each, `does not fit a width of ${width} on one line`),
      ),
    );
    return `coalesce(${isNumeric(value.type) ? 'lpad' : 'rpad'}(${sql}, ${width}, ' '), ${quoteText((target.nullAs ?? '').padEnd(width))})`;
  });
  const header = columns.map(({ name, width }) => name.padEnd(width ?? 0).slice(0, width)).join('');
  return writeLines(work, formulas, [`concat(${cells.join(', ')}) AS ${quoteName(header)}`], file, {
    newline: target.newline,
    header: target.header,
  });
};
