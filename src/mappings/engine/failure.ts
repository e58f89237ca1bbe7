import { FaultError, messageOf } from '#model/fault.ts';
import type { JsonObject } from '#model/json.ts';
import type { StepPlan } from '#model/mapping-steps.ts';
import { isFault } from '#platform/files/paths.ts';
import type { Origins, RowLocation } from './origins.ts';

/** A fault attributed to a step. Adjacent steps run as one query, so it is often raised while a later step runs. */
export class StepFailure extends FaultError {
  constructor(
    readonly step: string,
    reason: string,
    readonly detail: JsonObject = {},
  ) {
    super('Task.Failed', reason, detail);
  }
}

/** The failure of one row: `"contacts.csv", line 3: id: "abc" is not an integer.` */
export class RowFailure extends StepFailure {
  constructor(
    step: string,
    /** It may quote the row's values. */
    readonly reason: string,
    private readonly place: RowLocation | undefined,
    private readonly extra: JsonObject,
  ) {
    const sentence = /[.!?]$/.test(reason) ? reason : `${reason}.`;
    super(
      step,
      place ? `"${place.name}", ${place.unit} ${place.number}: ${sentence}` : sentence,
      place ? { ...extra, source: place.name, [place.unit]: place.number } : extra,
    );
  }

  because(reason: string): RowFailure {
    return new RowFailure(this.step, reason, this.place, this.extra);
  }
}

export async function rowFailure(
  origins: Origins,
  step: string,
  origin: string | null | undefined,
  reason: string,
  detail: JsonObject = {},
): Promise<RowFailure> {
  const place = origin ? (await origins.locate([Number(origin)])).get(Number(origin)) : undefined;
  return new RowFailure(step, reason, place, detail);
}

/** Runs `work`, and attributes any error to `step`. */
export async function inStep<Result>(step: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof StepFailure || isFault(error, 'Outcome.Unknown')) throw error;
    if (error instanceof FaultError)
      throw new StepFailure(step, error.fault.reason, { cause: error.fault.code, detail: error.fault.detail });
    // After its first line, DuckDB's message is about our query, which the user never saw.
    throw Object.assign(new StepFailure(step, messageOf(error).split('\n')[0] ?? ''), { cause: error });
  }
}

export function unfinishedFault(reason: string): FaultError {
  return new FaultError('Todo', `This is still to be written. ${reason}`);
}

/** Fails before any step runs if the mapping has an unfinished step anywhere. */
export async function refuseUnfinished(steps: readonly StepPlan[]): Promise<void> {
  for (const { label, unfinished } of steps)
    if (unfinished) await inStep(label, () => Promise.reject(unfinishedFault(unfinished)));
}
