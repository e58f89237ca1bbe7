import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isPair, parseAllDocuments, stringify, visit } from 'yaml';
import { lintMachine } from '#compiler/asl/lint.ts';
import { DIALECTS } from '#connections/database/dialects/table.ts';
import { splitSql } from '#connections/database/sql-text.ts';
import { holdsPassword, parseDatabaseUrl } from '#connections/database/url.ts';
import { readCsv } from '#formats/csv/reader.ts';
import { jsonValueParser } from '#formats/values/parse.ts';
import { formatProblem } from '#loader/problems/problem.ts';
import { FaultError } from '#model/fault.ts';
import { readParameterFile } from '#model/parameter-file.ts';
import { parseJson } from '#model/parse-json.ts';
import { compileText } from '../support/compile.ts';
import { damaged, fuzz, soup } from '../support/fuzz.ts';
import { PUBLIC, served } from '../support/gateway.ts';

/** Either problems that can be shown, or machines that AWS would take. */
function compiles(files) {
  const { build, problems } = compileText(files);
  for (const problem of problems) expect(formatProblem(problem)).not.toMatch(/\[object Object\]|Cannot read propert/);
  expect(build === undefined).toBe(problems.some(({ severity, inTest }) => severity === 'error' && !inTest));
  for (const { definition, mode } of Object.values(build?.machines ?? {}))
    expect(lintMachine(definition, mode)).toEqual([]);
}

async function faultOrNothing(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof FaultError)) throw error;
  }
}

describe('the compiler gives a problem or a sound build', () => {
  const root = path.join(import.meta.dirname, '../../definitions');
  const example = Object.fromEntries(
    fs
      .readdirSync(root, { recursive: true })
      .filter((name) => fs.statSync(path.join(root, name)).isFile())
      .map((name) => [name, fs.readFileSync(path.join(root, name), 'utf8')]),
  );
  const yamlFile = fc.noBias(fc.constantFrom(...Object.keys(example).filter((name) => name.endsWith('.yaml'))));
  const YAML = [
    ': ',
    '- ',
    '\n  ',
    '---\n',
    '&a ',
    '*a',
    '<<: ',
    '!!binary ',
    '!!set ',
    '? ',
    '|\n',
    '= $',
    '{$',
    '007',
  ];
  const process = (keys) =>
    stringify({
      kind: 'process',
      name: 'P',
      input: { a: 'text', n: 'number', l: 'list' },
      output: { b: 'text' },
      ...keys,
    });

  test('for the example project with a file damaged', () =>
    fuzz(
      20,
      yamlFile.chain((name) => damaged([example[name]], YAML).map((text) => ({ [name]: text }))),
      (file) => compiles({ ...example, ...file }),
    ));

  test('for the example project with a value of another kind, or from another place', () => {
    const valuesOf = (documents) => {
      const pairs = [];
      for (const document of documents) visit(document, (_, node) => void (isPair(node) && pairs.push(node)));
      return pairs;
    };
    const odd = fc.constantFrom(
      null,
      '',
      0,
      -1,
      1.5,
      1e30,
      true,
      [],
      [null],
      [[]],
      {},
      { a: null },
      'constructor',
      '=',
    );
    const change = fc.noBias(fc.tuple(yamlFile, fc.nat(), fc.nat(), fc.option(fc.tuple(odd), { freq: 3 })));
    const changed = change.map(([name, to, from, value]) => {
      const documents = parseAllDocuments(example[name]);
      const pairs = valuesOf(documents);
      pairs[to % pairs.length].value = value ? value[0] : pairs[from % pairs.length].value?.clone();
      return { [name]: documents.join('') };
    });
    return fuzz(20, changed, (file) => compiles({ ...example, ...file }));
  });

  test('for any YAML where a value is expected', () =>
    fuzz(300, soup([...YAML, '1.10', 'NULL', 'True', '0x1F', '$input.a']), (value) =>
      compiles(`${process({})}steps:\n  - assign:\n      output.b: ${value}\n`),
    ));

  test('for any formula or template', () => {
    const formulas = [
      '= if ($input.n > 1) then upper-case($input.a) else concat(\'a\', "b")',
      '= for $x in $input.l where $x.id = 1 order by $x return <a b="{$x}">{$x/c[1]}</a>',
      "= let $m := map { 'a': [1, 2.5] } return try { $m?a?1 idiv 0 } catch * { () } (: c :)",
      "= format-date(xs:date($input.a) + xs:dayTimeDuration('P1D'), '[Y]') || replace($input.a, '(a)', '$1')",
      '= declare function local:f($x) { $x }; some $x in 1 to 3 satisfies local:f($x) instance of xs:integer',
      'Dear {$input.a}, {{ {$input.l[1]} }} {$input.n * 2}',
    ];
    const words = [
      '$input.a',
      '$input',
      '$run',
      ' and ',
      '()',
      '1',
      '//',
      '::',
      '=>',
      '#1',
      'count(',
      '{%',
      '%}',
      '&#0;',
    ];
    return fuzz(
      300,
      fc.oneof(
        damaged(formulas, words),
        soup(words).map((text) => `= ${text}`),
      ),
      (value) => compiles(process({ steps: [{ assign: { 'output.b': value } }] })),
    );
  });

  test('for any schedule', () => {
    const schedules = ['0 6 * * MON-FRI', '*/15 1-5,9 L JAN-MAR ?', '0 0 * * 5#3', '0 0 31 2 *', 'every 15 minutes'];
    return fuzz(300, damaged(schedules, ['0', '7', '60', 'L', 'W', 'SUN', '@daily', '/0', 'days']), (schedule) =>
      compiles(process({ triggers: [{ schedule }], steps: [{ end: true }] })),
    );
  });
});

test('a database URL gives an address or a reason', () => {
  const urls = [
    'jdbc:postgresql://db:5432/app?sslmode=require&currentSchema=a',
    'jdbc:sqlserver://db\\one:1433;databaseName={a;b};encrypt=true',
    'jdbc:oracle:thin:@db:1521:ORCL',
    'jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS)(HOST=db)(PORT=1522))(CONNECT_DATA=(SERVICE_NAME=a)))',
    'mysql://user@[::1]:3306/a%20b',
  ];
  return fuzz(1000, damaged(urls, ['%zz', '99999', 'password=']), (url) => {
    expect(() => holdsPassword(url)).not.toThrow();
    expect(parseDatabaseUrl(url)).toSatisfy((read) => typeof read === 'string' || typeof read.address === 'object');
  });
});

test('SQL is split into statements or refused', () => {
  const sql = soup([
    'select ',
    ':a',
    '::',
    '--',
    '/*',
    '*/',
    '$$',
    '$a$',
    "E'",
    "q'[",
    "]'",
    'begin ',
    'end',
    '\nGO\n',
  ]);
  return fuzz(1000, fc.tuple(sql, fc.constantFrom(...Object.values(DIALECTS))), ([text, dialect]) =>
    faultOrNothing(() => expect(splitSql(text, dialect).length).toBeLessThanOrEqual(text.length)),
  );
});

test('a parameter file gives declared parameters alone, or a fault', () => {
  const file = '[Global]\n$$a=1\n; note\n[F.WF:w.ST:s]\n$$n = 2\r\n$$d=01/31/2027 00:00:00\n$DBConnection_x=y\n';
  const fields = { a: { type: 'text' }, n: { type: 'integer' }, d: { type: 'datetime' } };
  return fuzz(
    1000,
    fc.tuple(damaged([file], ['$$']), fc.option(damaged(['F.WF:w.ST:s']), { nil: undefined })),
    ([text, section]) =>
      faultOrNothing(() =>
        expect(Object.keys(fields)).toEqual(
          expect.arrayContaining(Object.keys(readParameterFile(text, fields, section).values)),
        ),
      ),
  );
});

test('a date is a real one, or is not read', () => {
  const formats = damaged(
    ['DD/MM/YYYY HH24:MI:SS', 'YYYY-MM-DD"T"HH12:MI:SS.MS AM', 'DD-MON-YY'],
    ['DD', 'MONTH', 'US'],
  );
  const dates = damaged(
    ['29/02/2028 23:59:59', '2027-01-31T12:00:00.250 PM', '31-JAN-27', '2027-02-28'],
    ['0', '3', '9'],
  );
  return fuzz(1000, fc.tuple(fc.option(formats, { nil: undefined, freq: 2 }), dates), ([format, text]) =>
    faultOrNothing(() => {
      const moment = jsonValueParser({ kind: 'datetime' }, { dateFormat: format })(text);
      const day = typeof moment === 'string' && moment.slice(0, 10);
      if (day) expect(new Date(day).toISOString().slice(0, 10)).toBe(day);
    }),
  );
});

test('a damaged CSV file gives rows or a fault', () => {
  const files = [
    'Report\n\nid;name\r\n1;"a;""b"""\r\n2;c\r\nTotal;2\r\n',
    'sep=|\nid|name\n1|a\n',
    'id,name\n1,"a\nb"\n',
  ];
  const options = fc.record({ header: fc.boolean(), expected: fc.constantFrom(undefined, ['id', 'name']) });
  return fuzz(500, fc.tuple(damaged(files), options), ([text, given]) =>
    faultOrNothing(async () => {
      const { rows } = await readCsv([Buffer.from(text)], { file: 'a.csv', ...given });
      for await (const row of rows) expect(row).toBeTypeOf('object');
    }),
  );
});

test('damaged JSON is refused exactly where JSON.parse refuses it', () => {
  const takes = (parse, text) => {
    try {
      return parse(text) !== undefined;
    } catch (error) {
      if (error instanceof SyntaxError) return false;
      throw error;
    }
  };
  return fuzz(
    1000,
    damaged(['{"a\\"":[12345678901234567890,-0.10000000000000000001e5,"1\\\\"]}'], ['0', 'e']),
    (text) => expect(takes(parseJson, text)).toBe(takes(JSON.parse, text)),
  );
});

test('a damaged request is answered or refused, and never an error of the server', async () => {
  const { call, logged } = await served(`
kind: process
name: Order
access: anonymous
input: { id: integer, on: date, any: any, lines: { type: list, of: { type: object, fields: { sku: text } } } }
steps: [{ end: true }]`);
  const order = '<Order><id>1</id><on>2027-01-31</on><any a="b"><c/></any><lines><sku>a</sku></lines></Order>';
  const envelope = `<?xml version="1.0"?><s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header><h s:mustUnderstand="0"/></s:Header><s:Body>${order}</s:Body></s:Envelope>`;
  const requests = [
    ['/active-bpel/public/soap/acme/Order', 'text/xml', envelope],
    [`${PUBLIC}/Order`, 'application/json', '{"id":1,"on":"2027-01-31","any":{"a":[]},"lines":[{"sku":"a"}]}'],
    [`${PUBLIC}/Order`, 'application/x-www-form-urlencoded', 'id=1&on=2027-01-31&any=%7B%7D&lines=%5B%5D'],
  ].map(([url, type, body]) =>
    fc.record({ url: fc.constant(url), type: fc.constant(type), body: damaged([body], ['<a/>', '&#0;']) }),
  );
  await fuzz(300, fc.oneof(...requests), async ({ url, type, body }) => {
    const { status, text } = await call(url, { method: 'POST', body, headers: { 'content-type': type } });
    // SOAP 1.1 gives every fault the status 500.
    if (status >= 500) expect(text).toMatch(/:(Client|VersionMismatch|MustUnderstand)/);
    expect(logged).toEqual([]);
  });
});
