import type { Site } from '#loader/site.ts';
import { FAULT_CODES } from '#model/fault-codes.ts';
import { matches, visibleFault } from '../asl/faults.ts';
import type { Step } from '../steps/step.ts';
import type { Context } from './context.ts';
import { type FaultHandler, newHandler } from './raise.ts';
import { storeResult } from './store.ts';

/** Lowers a step under its `catch`, and then the handlers, from which the run goes on after the step. */
export function withCatch(step: Step, context: Context, lower: (context: Context) => void): void {
  const { flow } = context;
  const entries = step.common.catch.map((entry) => ({ ...entry, handler: newHandler(entry.fault, context) }));
  if (entries.length === 0) return lower(context);
  const errors = step.site.file.errorCount;
  lower(context.with({ handlers: [...entries.map(({ handler }) => handler), ...context.handlers] }));
  const isValid = step.site.file.errorCount === errors;

  const done = flow.label();
  entries.forEach(({ handler, into }, index) => {
    const site = step.site.at('catch', index);
    if (isValid) warnIfNeverTaken(handler, site.at('fault'));
    flow.aside(handler.label, () => {
      storeResult(into, visibleFault(context.frame.read(handler.fault)), context, site);
      context.with({ caught: handler }).lower(step.handlers[index] ?? []);
      flow.goTo(done);
    });
  });
  flow.place(done);
}

function warnIfNeverTaken({ globs, codes, offered }: FaultHandler, site: Site): void {
  const [glob = '*'] = globs;
  // Catching a known fault code that this step does not raise is harmless, so it is not reported.
  if (codes.size > 0 || FAULT_CODES.some((code) => matches(globs, code))) return;
  site.report('never-raised', { glob, known: offered });
}
