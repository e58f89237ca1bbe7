import type { StepReport } from '#model/step-report.ts';
import { RowCount } from '../../engine/row-counts.ts';
import { StepAccount } from './account.ts';
import { describeRows } from './report.ts';

/** The task's report is one item of the table. */
const MAX_WARNINGS = 50;

/** A lookup's hits and misses. */
interface LookupCounts {
  hits: number;
  misses: number;
}

/** What a task has counted so far, and its warnings. */
export class Ledger {
  readonly sources: RowCount[] = [];
  /** What the task is doing now, for the progress line. */
  doing = 'starting';
  written = 0;
  /** The databases and files that its commit has reached. */
  published: readonly NonNullable<StepAccount['target']>[] = [];
  private readonly accounts: StepAccount[] = [];
  /** These are reported only if they have rejects. */
  private readonly lookupSources = new Set<StepAccount>();
  private readonly lookups = new Map<string, LookupCounts>();
  private readonly warned: string[] = [];

  get read(): number {
    return this.sources.reduce((sum, { rows }) => sum + rows, 0);
  }

  get steps(): StepReport[] {
    return this.accounts
      .filter((each) => each.rejected > 0 || !this.lookupSources.has(each))
      .map((each) => each.report());
  }

  step(step: string): StepAccount {
    const account = new StepAccount(step);
    this.accounts.push(account);
    return account;
  }

  /** The row counts of a lookup's source. */
  lookupSource(step: string): StepAccount {
    const account = this.step(`${step}, its source`);
    this.lookupSources.add(account);
    return account;
  }

  /** Records that the task failed: only the `published` targets keep their rows. */
  rollBack(): void {
    for (const account of this.accounts) {
      const { target } = account;
      const isPublished = this.published.some(
        ({ connection, path }) => connection === target?.connection && path === target.path,
      );
      account.rolledBack = target !== undefined && !isPublished;
    }
  }

  source(): RowCount {
    const count = new RowCount();
    this.sources.push(count);
    return count;
  }

  lookup(name: string): LookupCounts {
    const counts = this.lookups.get(name) ?? { hits: 0, misses: 0 };
    this.lookups.set(name, counts);
    return counts;
  }

  warn(warning: string): void {
    if (this.warned.length < MAX_WARNINGS) this.warned.push(warning);
  }

  /** A lookup that never finds anything nearly always compares the wrong fields, or values that have different formats. */
  get warnings(): string[] {
    const unmatched = [...this.lookups].filter(([, { hits, misses }]) => hits === 0 && misses > 0);
    return [
      ...this.warned,
      ...unmatched.map(([name, { misses }]) => `${name} found nothing for any of its ${describeRows(misses)}.`),
    ];
  }
}
