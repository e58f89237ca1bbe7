import { type DuckDBConnection, DuckDBScalarFunction, VARCHAR } from '@duckdb/node-api';
import { PARSE_FUNCTIONS, type ParseRequest } from '#expressions/parse-text.ts';
import { valueParser } from '#formats/values/parse.ts';

type ValueParser = ReturnType<typeof valueParser>;

/** Lets the SQL of conversions call the parser of text. */
export function defineParseFunctions(connection: DuckDBConnection, timeZone: string): void {
  const parsers = new Map<string, ValueParser>();
  const parserFor = (request: string): ValueParser => {
    const known = parsers.get(request);
    if (known) return known;
    const [type, notation]: ParseRequest = JSON.parse(request);
    const parser = valueParser(type, notation, Number(new Date().toLocaleString('en', { timeZone, year: 'numeric' })));
    parsers.set(request, parser);
    return parser;
  };
  const define = (name: string, pick: (result: ReturnType<ValueParser>) => string | null): void =>
    connection.registerScalarFunction(
      DuckDBScalarFunction.create({
        name,
        parameterTypes: [VARCHAR, VARCHAR],
        returnType: VARCHAR,
        mainFunction: (_info, chunk, output) => {
          const parse = parserFor(String(chunk.getColumnVector(1).getItem(0)));
          for (const [index, text] of chunk.getColumnValues(0).entries())
            output.setItem(index, text === null ? null : pick(parse(String(text))));
          output.flush();
        },
      }),
    );
  define(PARSE_FUNCTIONS.value, (result) => (typeof result === 'string' ? result : null));
  define(PARSE_FUNCTIONS.refusal, (result) => (typeof result === 'string' ? null : (result?.reason ?? null)));
}
