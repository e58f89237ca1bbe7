import { fieldName } from '#loader/schemas.ts';
import { ANY, INTEGER } from '#model/fields.ts';
import { literal } from '#xquery/check/expression.ts';
import { type Step, walk } from '../steps/step.ts';
import { withCatch } from './catch.ts';
import type { Context, Place } from './context.ts';
import { withDeadline } from './deadline.ts';
import { counting } from './effect.ts';
import { type Slot, set } from './frame.ts';
import { withRetry } from './retry.ts';
import { assignedIn, pathOf, slotNamed } from './targets.ts';

export function lowerSteps(steps: readonly Step[], outer: Context): void {
  for (const step of steps) {
    const context = outer.with({ step });
    const place = step.named ? context.places.get(step.label) : undefined;
    if (place && !place.costBefore) {
      place.costBefore = context.machine.cost;
      context.flow.place(place.label);
    }
    context.flow.mark(step.id);
    context.catalog.onStep?.(step.site, [...context.slots.values()]);
    const lower = (inner: Context): void => step.kind.lower(step, inner);
    withCatch(step, context, (caught) => {
      if (step.kind.guardsItself) lower(caught);
      else withRetry(step, caught, (retried) => withDeadline(retried, lower));
    });
  }
}

/** A jump may lead forward, and come back to read what a later `into` declares. So both are found first. */
export function lowerApart(steps: readonly Step[], outer: Context): Context {
  const places = new Map<string, Place>();
  const reach = [...walk(steps, ({ kind }) => !kind.boundary)];
  const laps = jumpsBack(reach) ? outer.declare('laps', INTEGER) : undefined;
  if (laps) outer.flow.bind(outer.backstage, set(laps, literal(0)));
  for (const step of reach) if (step.named) places.set(step.label, { label: outer.flow.label(step), laps });
  const declared = new Map<string, Slot>();
  for (const { name, declares } of assignedIn(steps)) {
    const [group, field, ...deeper] = pathOf(name);
    if (!declares || group !== 'temp' || deeper.length > 0 || !fieldName.safeParse(field).success) continue;
    if (slotNamed(name, outer) || declared.has(`${field}`.toLowerCase())) continue;
    declared.set(`${field}`.toLowerCase(), { ...outer.declare(`temp.${field}`, ANY), inferred: 'untyped' });
  }
  const context = (laps ? counting(outer, 'lap', laps) : outer).holding([...declared.values()]).with({ places });
  lowerSteps(steps, context);
  return context;
}

function jumpsBack(steps: readonly Step[]): boolean {
  const passed = new Set<string | undefined>();
  return steps.some(({ named, label, kind, keys }) => (named ? passed.add(label) : passed).has(kind.jumpsTo?.(keys)));
}
