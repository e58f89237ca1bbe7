import { randomUUID } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { FaultError } from '#model/fault.ts';
import type { Key } from '#platform/table.ts';
import type { LookBack } from '#runs/task-variables.ts';
import type { TextRow } from '../../engine/duck.ts';
import { intake } from '../../engine/intake.ts';
import type { Work } from '../work.ts';

type Seen = NonNullable<LookBack['seen']>;

/** Some of the rows within an incremental read's look-back: a line of digests for each, gzipped, in base64. */
interface Page {
  readonly format: 1;
  readonly id: string;
  readonly lines: string;
  readonly isLast: boolean;
}

/** A line takes at most about 32 bytes of an item. */
const PAGE_ROWS = 8192;

function pageKey({ variables }: Work, name: string, slot: number, page: number): Key {
  return { partition: `seen#${variables.task}`, sort: `${name} ${slot} ${page}` };
}

/** A query with the columns `identity`, `content` and `ordinal`, all text. */
export function readSeen(work: Work, name: string, seen: Seen | undefined): Promise<string> {
  async function* pages(): AsyncIterable<TextRow[]> {
    for (let index = 0; seen; index++) {
      const page = (await work.platform.table.get<Page>(pageKey(work, name, seen.slot, index)))?.value;
      if (page?.id !== seen.id) {
        const reason = `What was kept of the rows around the watermark "${name}" is gone. Set the watermark with "stepgate state".`;
        throw new FaultError('State.Conflict', reason);
      }
      const lines = gunzipSync(Buffer.from(page.lines, 'base64')).toString().split('\n');
      yield lines.filter(Boolean).map((line) => line.split(' ').map((value) => value || null));
      if (page.isLast) return;
    }
  }
  return intake(work.duck, ['identity', 'content', 'ordinal'], pages());
}

/** Stores the rows of such a query in a slot that nothing refers to. They count once the watermark is saved. */
export async function writeSeen(work: Work, name: string, slot: number, sql: string): Promise<string> {
  const { table } = work.platform;
  const id = randomUUID();
  const lines: string[] = [];
  let index = 0;
  const writePage = async (isLast: boolean): Promise<void> => {
    const packed = gzipSync(lines.splice(0, PAGE_ROWS).join('\n')).toString('base64');
    await table.put<Page>(pageKey(work, name, slot, index++), { format: 1, id, lines: packed, isLast });
  };
  for await (const batch of work.duck.stream(`SELECT identity, content, ordinal FROM (${sql})`)) {
    for (const row of batch) lines.push(row.map((value) => value ?? '').join(' '));
    while (lines.length > PAGE_ROWS) await writePage(false);
  }
  await writePage(true);
  for (; await table.get(pageKey(work, name, slot, index)); index++)
    await table.delete(pageKey(work, name, slot, index));
  return id;
}
