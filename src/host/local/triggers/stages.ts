import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { RESUME_DAYS } from '#model/limits.ts';
import { stagePrefix } from '#model/resources.ts';
import { DAY_MS } from '#model/time.ts';
import type { Platform } from '#platform/platform.ts';
import { readRun } from '#runs/record.ts';
import { firstIdAt, isRunId } from '#runs/run-id.ts';

/** Empties the stages of runs that are past resuming, as the bucket's lifecycle rule does on AWS. */
export async function expireStages(
  { table, storage }: Pick<Platform, 'table' | 'storage'>,
  data: string,
): Promise<void> {
  const folder = path.join(data, stagePrefix(''));
  const limit = Date.now() - RESUME_DAYS * DAY_MS;
  for (const runId of existsSync(folder) ? await readdir(folder) : []) {
    if (!isRunId(runId) || runId >= firstIdAt(limit)) continue;
    const run = await readRun(table, runId);
    if (!run || (run.endTime !== undefined && Date.parse(run.endTime) < limit)) await storage.emptyStage(runId);
  }
}
