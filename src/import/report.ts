import { CAUSES, type Cause } from './causes.ts';
import type { Note } from './conversion.ts';
import type { ImportedAsset } from './import.ts';

const STATUSES = ['converted', 'partial', 'skipped'] as const;

/** The number of assets by kind and outcome, as a Markdown table. */
function tally(assets: readonly ImportedAsset[]): string {
  const kinds = [...new Set(assets.map(({ kind }) => kind))].sort();
  const count = (kind: string, status: string): string =>
    String(assets.filter((asset) => asset.kind === kind && asset.status === status).length);
  const rows = [['kind', ...STATUSES], ...kinds.map((kind) => [kind, ...STATUSES.map((each) => count(kind, each))])];
  const width = Math.max(9, ...kinds.map(({ length }) => length));
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, index) => (index === 0 ? cell.padEnd(width) : cell.padStart(9))).join(' | ')} |`;
  const rule = line(['-'.repeat(width), ...STATUSES.map(() => '--------:')]);
  return rows.map(line).toSpliced(1, 0, rule).join('\n');
}

/** The assets that have a gap of each cause, or else a remark, with the most common cause first. */
function byCause(assets: readonly ImportedAsset[], gap: boolean): [Cause, ImportedAsset[]][] {
  const causesOf = ({ notes }: ImportedAsset): Cause[] => notes.flatMap((note) => (note.gap === gap ? note.cause : []));
  return [...new Set(assets.flatMap(causesOf))]
    .sort()
    .map((cause): [Cause, ImportedAsset[]] => [cause, assets.filter((asset) => causesOf(asset).includes(cause))])
    .sort(([, a], [, b]) => b.length - a.length);
}

/** For the terminal. */
export function summary(assets: readonly ImportedAsset[]): string {
  const left = byCause(assets, true).map(([cause, found]) => {
    const names = found.slice(0, 3).map(({ name }) => name);
    const more = found.length > names.length ? ` and ${found.length - names.length} more` : '';
    return `${String(found.length).padStart(5)}  ${cause}: ${names.join(', ')}${more}\n       ${CAUSES[cause]}`;
  });
  return [tally(assets), ...(left.length > 0 ? [`Left to do:\n${left.join('\n')}`] : [])].join('\n\n');
}

/** The report that is written beside the definitions. */
export function report(assets: readonly ImportedAsset[], preface?: string): string {
  const section = (title: string, gap: boolean): string[] => {
    const causes = byCause(assets, gap).flatMap(([cause, found]) => {
      const isMeant = (note: Note): boolean => note.cause === cause && note.gap === gap;
      const items = found.flatMap(({ file, source, notes }) =>
        notes.filter(isMeant).map(({ text }) => `- \`${file ?? source}\`: ${plain(text)}`),
      );
      return [`### ${cause} (${found.length})`, CAUSES[cause], items.join('\n')];
    });
    return causes.length > 0 ? [`## ${title}`, ...causes] : [];
  };
  const parts = [
    '# What was imported',
    tally(assets),
    ...(preface ? [preface] : []),
    ...section('Left to do', true),
    ...section('To know', false),
  ];
  return `${parts.join('\n\n')}\n`;
}

function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[<[*]/g, '\\$&');
}
