import type { Progress } from '../../monitor/progress.ts';
import type { Marks } from '../diagram/trace.ts';
import type { Tone } from '../ui/feedback.tsx';
import { counted } from '../ui/words.ts';

const TONES: Readonly<Record<Progress['outcome'], Tone>> = {
  done: 'success',
  going: 'info',
  failed: 'error',
  caught: 'warning',
  stopped: 'neutral',
  unrecorded: 'neutral',
};

export function marksOf(progress: Readonly<Record<string, Progress>>): Marks {
  return new Map(
    Object.entries(progress).map(([id, each]) => [
      id,
      { tone: TONES[each.outcome], note: noteOf(each), times: each.times },
    ]),
  );
}

function noteOf({ outcome, rows, times, retries }: Progress): string {
  if (outcome === 'unrecorded') return 'not recorded';
  if (outcome === 'stopped') return 'cut short';
  if (rows !== undefined) return counted(rows, 'row');
  const notes = [times > 1 && `${times.toLocaleString()}×`, retries > 0 && counted(retries, 'retry', 'retries')];
  return notes.filter(Boolean).join(', ');
}
