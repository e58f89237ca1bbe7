import { fieldsOf } from '#expressions/lower.ts';
import { type Arguments, type Formula, linksOf, type Source, type StepPlan } from '#model/mapping-steps.ts';
import type { MappingPlan } from '#model/plan.ts';
import { RowFailure } from '../../engine/failure.ts';

/** Stands for every field, where a step does not say which it reads. */
const ALL = '*';
/** How a reason that quotes a field's value begins. */
const QUOTING = /^(.{1,200}?): "/s;
/** How a database's reason begins. It holds no value. */
const REFUSAL = /^The database refused the row[^:]*/;

/** A field, and those that its value is made from. All names here are in lower case. */
type Derivation = readonly [field: string, from: readonly string[]];

interface Step {
  /** The fields that hold, at this step, a value that is masked somewhere, or one that it is made from or into. */
  readonly exposed: ReadonlySet<string>;
  /** The step works with one of them, so its reasons may quote it. */
  readonly quotes: boolean;
  /** The names by which its reasons may begin. */
  readonly labelled: readonly string[] | typeof ALL;
  /** Its keys, as JSON. */
  readonly written: string;
}

/** Where a mapping's masked values stand in clear, so that they are kept out of its rejects and faults. */
export class Exposure {
  private readonly masked: ReadonlySet<string>;
  private readonly steps = new Map<string, Step>();
  /** For what is no step, such as an unconnected lookup. */
  private readonly elsewhere: Step;

  constructor(mapping: MappingPlan) {
    this.masked = new Set(mapping.steps.flatMap(maskedBy));
    const sensitive = new Set(this.masked);
    this.elsewhere = { exposed: sensitive, quotes: sensitive.size > 0, labelled: ALL, written: '' };
    if (sensitive.size === 0) return;

    const derivations = mapping.steps.map((step) => derivationsOf(step, mapping));
    const all = [...derivations.flat(), ...Object.values(mapping.lookups).flatMap(({ source }) => declared(source))];
    const prefixes = mapping.steps.flatMap(({ keys }) => ('prefix' in keys ? [keys.prefix.toLowerCase()] : []));
    for (const name of sensitive) {
      for (const [field, from] of all) if (field === name) for (const each of from) sensitive.add(each);
      for (const prefix of prefixes) if (prefix && name.startsWith(prefix)) sensitive.add(name.slice(prefix.length));
    }

    const passed: Set<string>[] = [];
    for (const [index, step] of mapping.steps.entries()) {
      const exposed = new Set([
        ...linksOf(step).flatMap((link) => [...(passed[link.step] ?? [])]),
        ...brought(step, sensitive),
      ]);
      if ('prefix' in step.keys) for (const name of [...exposed]) exposed.add(step.keys.prefix.toLowerCase() + name);
      const own = derivations[index] ?? [];
      // A variable may read one below it, so once through is not enough.
      for (let size = -1; size < exposed.size; ) {
        size = exposed.size;
        for (const [field, from] of own)
          if (field !== ALL && (meets(from, exposed) || (sensitive.has(field) && step.kind !== 'write')))
            exposed.add(field);
      }
      const used = usedBy(step, own, exposed);
      const labelled = step.kind === 'read' || step.kind === 'write' ? ALL : used;
      this.steps.set(step.label, {
        exposed,
        quotes: meets(used, exposed),
        labelled,
        written: JSON.stringify(step.keys),
      });
      const gone = [...maskedBy(step), ...renamedBy(step, own)];
      passed.push(new Set([...exposed].filter((name) => !gone.includes(name))));
    }
  }

  get isMasking(): boolean {
    return this.masked.size > 0;
  }

  hides(step: string, field: string): boolean {
    const { exposed } = this.steps.get(step) ?? this.elsewhere;
    const name = rootOf(field);
    return meets([name, field.toLowerCase()], exposed) || this.masked.has(field.toLowerCase());
  }

  /** Why a row failed at a step, unless that may show a masked value. */
  reason(step: string, reason: string): string {
    const { quotes, labelled, written } = this.steps.get(step) ?? this.elsewhere;
    const [refusal] = REFUSAL.exec(reason) ?? [];
    const [, field] = (!refusal && QUOTING.exec(reason)) || [];
    if (field !== undefined && this.masked.has(field.toLowerCase())) return withoutValue(field);
    if (!quotes) return reason;
    if (field !== undefined && (labelled === ALL || labelled.includes(field.toLowerCase())))
      return this.hides(step, field) ? withoutValue(field) : reason;
    // Such as the message of an ERROR, where it is a literal.
    if (written.includes(`'${reason}'`)) return reason;
    return `${refusal ?? 'The row failed'}. The reason is not shown, since it may hold a value that is masked`;
  }

  /** An error as it may be shown. */
  failure(error: unknown): unknown {
    return error instanceof RowFailure ? error.because(this.reason(error.step, error.reason)) : error;
  }
}

function withoutValue(field: string): string {
  return `${field} does not fit, and is not shown since it is masked`;
}

function meets(names: readonly string[], exposed: ReadonlySet<string>): boolean {
  return names.some((name) => exposed.has(name) || exposed.has(ALL) || (name === ALL && exposed.size > 0));
}

function lower(names: readonly string[]): string[] {
  return names.map((name) => name.toLowerCase());
}

/** The field that a path into JSON begins with. */
function rootOf(path: string): string {
  return path.toLowerCase().replace(/[.[].*/s, '');
}

function maskedBy(step: StepPlan): string[] {
  return step.kind === 'mask' ? lower(Object.keys(step.keys.rules)) : [];
}

/** The names that no field has after a step that gives them others. */
function renamedBy(step: StepPlan, derivations: readonly Derivation[]): string[] {
  if (step.kind !== 'rename' && step.kind !== 'read') return [];
  return derivations.flatMap(([, old]) => old).filter((old) => !derivations.some(([name]) => name === old));
}

/** What a step's source may bring in. Its columns are not known before it is read. */
function brought(step: StepPlan, sensitive: ReadonlySet<string>): string[] {
  return step.kind === 'read' || (step.kind === 'lookup' && 'source' in step.keys) ? [...sensitive] : [];
}

function declared({ fields }: Source): Derivation[] {
  return fields.map(({ name, column }) => [name.toLowerCase(), [column.toLowerCase()]]);
}

/** The fields that a formula reads, with those of the unconnected lookups that it calls. */
function readBy(formula: Formula, { lookups }: MappingPlan): string[] {
  const called = Object.entries(lookups).filter(([name]) =>
    formula.toLowerCase().includes(`:lkp.${name.toLowerCase()}`),
  );
  const theirs = called.flatMap(([, { returns, on }]) => [returns, ...on.map((side) => side.theirs)]);
  return [...lower(theirs), ...fieldsOf(formula).flatMap((path) => [path.toLowerCase(), rootOf(path)])];
}

function formulasIn(args: Arguments): Formula[] {
  return Object.values(args).flatMap((each) => {
    if ('formula' in each) return [each.formula];
    if ('literal' in each) return [];
    return 'map' in each ? formulasIn(each.map) : each.list.flatMap((item) => formulasIn({ item }));
  });
}

function derivationsOf(step: StepPlan, mapping: MappingPlan): Derivation[] {
  const read = (...formulas: Formula[]): string[] => formulas.flatMap((formula) => readBy(formula, mapping));
  const computed = (fields: readonly { name: string; formula: Formula }[]): Derivation[] =>
    fields.map(({ name, formula }) => [name.toLowerCase(), read(formula)]);
  const each = (fields: readonly string[], from: readonly string[]): Derivation[] =>
    lower(fields).map((name) => [name, lower(from)]);
  const namesOf = (fields: readonly { name: string }[]): string[] => fields.map(({ name }) => name);
  const { kind, keys } = step;
  switch (kind) {
    case 'read':
      return declared(keys.source);
    case 'derive':
      return computed([...keys.variables, ...keys.fields]);
    case 'aggregate':
      return computed(keys.fields);
    case 'write':
      return computed(keys.target.fields ?? []);
    case 'rename':
      return Object.entries(keys.names).flatMap(([name, old]) => each([name], [old]));
    case 'normalize':
      if ('each' in keys) return each([keys.as], read(keys.each));
      return Object.entries(keys.fields).flatMap(([name, from]) => each([name], from));
    case 'procedure':
      return each(['Return_Value', ...Object.keys(keys.args)], read(...formulasIn(keys.args)));
    case 'java':
      return each(namesOf(keys.output), namesOf(keys.input));
    case 'script':
      return each(namesOf(keys.output), [ALL]);
    case 'lookup':
    case 'join': {
      if ('call' in keys) return each(namesOf(keys.adds), read(...formulasIn(keys.call.with)));
      // The two sides of a condition hold the same value.
      const sides = keys.on.flatMap(({ theirs, ours }) => [
        ...each([theirs], read(ours)),
        ...each(read(ours), [theirs]),
      ]);
      return [...sides, ...('source' in keys ? declared(keys.source) : [])];
    }
    default:
      return [];
  }
}

/** The fields whose values a step works with. */
function usedBy(step: StepPlan, derivations: readonly Derivation[], exposed: ReadonlySet<string>): string[] {
  const { kind, keys } = step;
  if (kind === 'filter') return fieldsOf(keys.condition).map(rootOf);
  if (kind === 'route') return Object.values(keys.groups).flatMap(fieldsOf).map(rootOf);
  const inputs = derivations.flatMap(([, from]) => from);
  if (kind !== 'write') return kind === 'read' ? [ALL] : inputs;
  const { target } = keys;
  const strategy = target.kind === 'table' && target.strategy ? fieldsOf(target.strategy).map(rootOf) : [];
  const excluded = lower(target.exclude);
  return [...strategy, ...(target.fields ? inputs : [...exposed].filter((name) => !excluded.includes(name)))];
}
