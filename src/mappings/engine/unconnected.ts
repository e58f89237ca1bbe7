import { convert } from '#expressions/convert.ts';
import type { UnconnectedCall } from '#expressions/scope.ts';
import type { SqlValue } from '#expressions/value.ts';
import { TEXT } from '#model/column-types.ts';
import { matchName, own } from '#model/names.ts';
import { readSource } from '../sources/source.ts';
import type { Work } from '../task/work.ts';
import { type StoredRows, store } from './execute.ts';
import { inStep } from './failure.ts';
import type { FormulaBatch } from './formulas.ts';
import { jsonObject, jsonText } from './json-text.ts';
import { lookUp, withFreshColumns } from './matching.ts';
import { callProcedure } from './procedures.ts';
import { fieldOf, fieldValue, widenDeclaredType, withColumns } from './rows.ts';

/** The lookups and procedures that formulas call as `:LKP.name(…)` and `:SP.name(…)`. */
export class UnconnectedCalls {
  /** The rows of each lookup. */
  readonly lookups = new Map<string, StoredRows>();

  /** Reads the lookups, once and before any step, as Informatica fills their caches. */
  async load(work: Work): Promise<void> {
    for (const [name, { source }] of Object.entries(work.mapping.lookups)) {
      const here = { ...work, step: `:LKP.${name}` };
      await inStep(here.step, async () => this.lookups.set(name, await store(here, await readSource(here, source))));
    }
  }

  /** Schedules a call for each row, and returns the column of its results. */
  plan(work: Work, formulas: FormulaBatch, call: UnconnectedCall): SqlValue {
    const name =
      matchName(call.name, Object.keys(call.kind === 'lookup' ? work.mapping.lookups : work.mapping.procedures)) ?? '';
    const args = call.args.map((value) => formulas.stage(value));
    const asked = call.when && formulas.stage(call.when).sql;
    const lookup = call.kind === 'lookup' ? own(work.mapping.lookups, name) : undefined;
    const stored = this.lookups.get(name);
    if (lookup && stored) {
      const theirs = withFreshColumns(work.duck, stored);
      const matches = lookup.on.map((side, index) => ({ ...side, ours: args[index] as SqlValue }));
      formulas.change((rows) => lookUp({ ...work, step: `:LKP.${name}` }, rows, theirs, matches, lookup, asked));
      return fieldValue(fieldOf(theirs, lookup.returns));
    }

    const procedure = own(work.mapping.procedures, name);
    if (!procedure) throw new Error(`The plan has no ${call.kind} "${call.name}".`);
    const json = formulas.stage(
      jsonObject(procedure.args.map((each, index) => [each, jsonText(args[index] as SqlValue)])),
    );
    const result = work.duck.name();
    formulas.change(async (given) => {
      const { rows, results } = await callProcedure(work, given, procedure, json.sql, asked);
      return withColumns(rows, [
        [result, convert(fieldValue(fieldOf({ fields: results, open: true }, 'Return_Value')), TEXT).sql],
      ]);
    });
    return formulas.stage(
      convert({ sql: result, type: TEXT, label: `:SP.${name}` }, widenDeclaredType(procedure.returns)),
    );
  }
}
