import { type DuckDBConnection, DuckDBScalarFunction, VARCHAR } from '@duckdb/node-api';
import { PARSE_FUNCTIONS, type ParseRequest } from '#expressions/parse-text.ts';
import { ORDER_KEYS_FUNCTION, orderKeyParser } from '#expressions/text-order.ts';
import { valueParser } from '#formats/values/parse.ts';

type TextFunction = (text: string) => string | null;

/** Registers the text parsers as SQL functions. The second argument of each is constant JSON with the parse options. */
export function defineParseFunctions(connection: DuckDBConnection, timeZone: string): void {
  function define<Request>(name: string, create: (request: Request) => TextFunction): void {
    const cache = new Map<string, TextFunction>();
    connection.registerScalarFunction(
      DuckDBScalarFunction.create({
        name,
        parameterTypes: [VARCHAR, VARCHAR],
        returnType: VARCHAR,
        mainFunction: (_info, chunk, output) => {
          const request = String(chunk.getColumnVector(1).getItem(0));
          const apply = cache.get(request) ?? create(JSON.parse(request));
          cache.set(request, apply);
          for (const [index, text] of chunk.getColumnValues(0).entries())
            output.setItem(index, text === null ? null : apply(String(text)));
          output.flush();
        },
      }),
    );
  }
  const parsing =
    (pick: (result: ReturnType<ReturnType<typeof valueParser>>) => string | null) =>
    ([type, notation]: ParseRequest): TextFunction => {
      const parse = valueParser(type, notation, Number(new Date().toLocaleString('en', { timeZone, year: 'numeric' })));
      return (text) => pick(parse(text));
    };
  define(
    PARSE_FUNCTIONS.value,
    parsing((result) => (typeof result === 'string' ? result : null)),
  );
  define(
    PARSE_FUNCTIONS.refusal,
    parsing((result) => (typeof result === 'string' ? null : (result?.reason ?? null))),
  );
  define(ORDER_KEYS_FUNCTION, orderKeyParser);
}
