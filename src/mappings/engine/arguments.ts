import { around, literal, type SqlValue } from '#expressions/value.ts';
import { TEXT } from '#model/column-types.ts';
import type { JsonObject } from '#model/json.ts';
import type { Argument, Arguments, Formula } from '#model/mapping-steps.ts';
import { parseJson } from '#model/parse-json.ts';
import type { Work } from '../task/work.ts';
import { evaluate, lowerOver, NO_ROW } from './formulas.ts';
import { jsonObject, jsonText } from './json-text.ts';

/** All the arguments as the text of one JSON object. */
export function lowerArguments(args: Arguments, lower: (formula: Formula) => SqlValue): SqlValue {
  const lowered = (argument: Argument): SqlValue => {
    if ('literal' in argument) return literal(JSON.stringify(argument.literal), TEXT);
    if ('formula' in argument) return jsonText(lower(argument.formula));
    if ('map' in argument) return lowerArguments(argument.map, lower);
    const items = argument.list.map(lowered);
    return around(items, TEXT, `concat('[', ${items.map(({ sql }) => sql).join(", ',', ") || "''"}, ']')`);
  };
  return jsonObject(Object.entries(args).map(([name, argument]) => [name, lowered(argument)]));
}

export function parseArguments(json: string | null | undefined): JsonObject {
  return parseJson(json ?? '{}') as JsonObject;
}

/** Arguments that need no row. */
export async function evaluateArguments(
  work: Work,
  args: Arguments,
  send = (value: SqlValue): SqlValue => value,
): Promise<JsonObject> {
  return parseArguments(
    await evaluate(
      work,
      lowerArguments(args, (formula) => send(lowerOver(work, NO_ROW, formula))),
    ),
  );
}
