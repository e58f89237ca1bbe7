import type { Run } from '#runs/run.ts';
import { formatDuration, printableLine } from '../../terminal.ts';

const FLUSH_MS = 250;
const LINES_PER_FLUSH = 20;

/** A line for each run that ends. Under load it prints only failures and a count. */
export class RunPrinter {
  private succeeded: Run[] = [];
  private failed: Run[] = [];
  private total = 0;
  private failures = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly write: (text: string) => void) {}

  add(run: Run): void {
    const kept = run.status === 'SUCCESS' ? this.succeeded : this.failed;
    if (kept.length < LINES_PER_FLUSH) kept.push(run);
    this.total++;
    if (kept === this.failed) this.failures++;
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    const isFlood = this.total > LINES_PER_FLUSH;
    const shown = isFlood ? this.failed : [...this.succeeded, ...this.failed];
    const lines = shown.map(line).sort();
    if (isFlood) lines.push(`${clock(new Date())}  ${this.total} runs ended, ${this.failures} of them without success`);
    if (lines.length > 0) this.write(`${lines.join('\n')}\n`);
    Object.assign(this, { succeeded: [], failed: [], total: 0, failures: 0, timer: undefined });
  }
}

function line({ runId, name, status, startTime, endTime = startTime, fault }: Run): string {
  const why = fault ? printableLine(`  ${fault.code}: ${fault.reason.slice(0, 300)}`) : '';
  return `${clock(new Date(endTime))}  ${status.padEnd(7)}  ${name}  ${formatDuration({ startTime, endTime })}  ${runId}${why}`;
}

function clock(time: Date): string {
  return time.toTimeString().slice(0, 8);
}
