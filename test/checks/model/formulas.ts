// Random formulas. Each has its text, and what the manual says that it gives for one row.
import {
  abs,
  addToDate,
  bounded,
  COMPARISONS,
  compare,
  formatNumber,
  parseNumber,
  parseSample,
  present,
  quotient,
  RowFails,
  SAMPLES,
  UNIT,
  whole,
} from './values.ts';

export const TYPES = ['whole', 'decimal', 'text', 'date'];

const call = (name, ...args) => `${name}(${args.map((arg) => arg.text ?? arg).join(', ')})`;
const infix = (a, operator, b) => `(${a.text} ${operator} ${b.text})`;
const formula = (text, of) => ({ text, of });

function attempt({ of }, row) {
  try {
    return of(row);
  } catch (error) {
    if (error instanceof RowFails) return error;
    throw error;
  }
}

export function orElse(value, fallback) {
  const of = (row) => (attempt(value, row) instanceof RowFails ? fallback : value).of(row);
  return { ...value, text: call('IFERROR', value, fallback), of };
}

/** NULL if an operand is. Without `rejects`, DuckDB may then spare itself the others, and their failure. */
function strict(text, operands, apply) {
  return formula(text, (row) => {
    const values = operands.map((operand) => attempt(operand, row));
    const failure = values.find((value) => value instanceof RowFails);
    if (failure) throw Object.assign(failure, values.includes(null) && { besideNull: true });
    return values.includes(null) ? null : apply(...values);
  });
}

const named = (name, operands, apply) => strict(call(name, ...operands), operands, apply);

function literal(random, type) {
  const text = random.pick(SAMPLES[type]);
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return formula({ text: quoted, date: `TO_DATE(${quoted})` }[type] ?? `(${text})`, () => parseSample(type, text));
}

function arithmetic(random, a, b) {
  const [operator, apply] = random.pick([
    ['+', (x, y) => x + y],
    ['-', (x, y) => x - y],
    ['*', (x, y) => quotient(x * y, UNIT)],
  ]);
  return strict(infix(a, operator, b), [a, b], (x, y) => bounded(apply(x, y)));
}

function remainder(a, b) {
  return named('MOD', [a, b], (x, y) => {
    if (y === 0n) throw new RowFails();
    return x % y;
  });
}

const fromText = (text) => (text.trim() === '' ? 0n : bounded(parseNumber(text)));
const rounded = (n, places) => quotient(n, UNIT / 10n ** BigInt(places)) * (UNIT / 10n ** BigInt(places));

/** In the tables below, `of(type)` gives a smaller formula. */
const OF_ANY_TYPE = [
  (of, type) => {
    const [test, yes, no] = [of('condition'), of(type), of(type)];
    return formula(call('IIF', test, yes, no), (row) => (test.of(row) ? yes : no).of(row));
  },
  (of, type, random) => {
    const searched = random.pick(TYPES);
    const [value, search, found, otherwise] = [of(searched, 0), of(searched, 0), of(type), of(type)];
    const text = call('DECODE', value, search, found, otherwise);
    return formula(text, (row) => (value.of(row) === search.of(row) ? found : otherwise).of(row));
  },
  (of, type) => {
    const [test, value] = [of('condition'), of(type)];
    return formula(call('IIF', test, "ERROR('no')", value), (row) => {
      if (test.of(row)) throw new RowFails();
      return value.of(row);
    });
  },
  (of, type) => orElse(of(type), of(type)),
  (of, type) => named('GREATEST', [of(type), of(type)], (a, b) => (compare(a, b) > 0 ? a : b)),
  (of, type) => named('LEAST', [of(type), of(type)], (a, b) => (compare(a, b) < 0 ? a : b)),
];

const OF_TYPE = {
  whole: [
    (of, random) => arithmetic(random, of('whole'), of('whole')),
    (of) => remainder(of('whole'), of('whole')),
    (of) => named('ABS', [of('whole')], abs),
    (of) => named('SIGN', [of('decimal')], (n) => whole(compare(n, 0n))),
    (of) => named('LENGTH', [of('text')], (text) => whole([...text].length)),
    (of) => named('TO_BIGINT', [of('decimal')], (n) => rounded(n, 0)),
    (of) => named('TO_BIGINT', [of('text', 0)], (text) => rounded(fromText(text), 0)),
    (of) => named('YEAR', [of('date')], (date) => whole(date.slice(0, 4))),
    (of) => named('DATE_COMPARE', [of('date'), of('date')], (a, b) => whole(compare(a, b))),
    (of) =>
      named('INSTR', [of('text'), formula("'a'", () => 'a')], (text, search) => whole([...text].indexOf(search) + 1)),
  ],
  decimal: [
    (of, random) => arithmetic(random, of('decimal'), of(random.pick(['whole', 'decimal']))),
    (of, random) => {
      const [a, b] = [of(random.pick(['whole', 'decimal'])), of(random.pick(['whole', 'decimal']))];
      return strict(infix(a, '/', b), [a, b], (x, y) => bounded(quotient(x * UNIT, y)));
    },
    (of) => remainder(of('decimal'), of('decimal')),
    (of, random) => {
      const [n, places] = [of('decimal'), random.int(0, 3)];
      return strict(call('ROUND', n, places), [n], (value) => rounded(value, places));
    },
    (of) => named('TRUNC', [of('decimal')], (n) => n - (n % UNIT)),
    (of) => named('FLOOR', [of('decimal')], (n) => n - (((n % UNIT) + UNIT) % UNIT)),
    (of) => named('TO_DECIMAL', [of('text', 0)], fromText),
  ],
  text: [
    (of) => {
      const [a, b] = [of('text'), of('text')];
      return formula(infix(a, '||', b), (row) => {
        const parts = present([a.of(row), b.of(row)]);
        return parts.length === 0 ? null : parts.join('');
      });
    },
    (of) => named('UPPER', [of('text')], (text) => text.toUpperCase()),
    (of) => named('LTRIM', [of('text')], (text) => text.replace(/^ +/, '')),
    (of) => named('RTRIM', [of('text')], (text) => text.replace(/ +$/, '')),
    (of) => named('TO_CHAR', [of('whole')], formatNumber),
    (of, random) => {
      const [string, start, length] = [of('text'), random.int(-3, 3), random.int(-1, 3)];
      return strict(call('SUBSTR', string, start, length), [string], (text) =>
        [...text]
          .slice(start > 0 ? start - 1 : start)
          .slice(0, Math.max(length, 0))
          .join(''),
      );
    },
    (of, random) => {
      const [string, length] = [of('text'), random.int(0, 4)];
      return strict(
        call('LPAD', string, length, "'0'"),
        [string],
        (text) => '0'.repeat(Math.max(length - [...text].length, 0)) + [...text].slice(0, length).join(''),
      );
    },
  ],
  date: [
    (of, random) => {
      const [date, part, n] = [of('date'), random.pick(['MM', 'DD']), random.int(-13, 13)];
      const move = (day) => (part === 'MM' ? addToDate(day, n, 0) : addToDate(day, 0, n));
      return strict(call('ADD_TO_DATE', date, `'${part}'`, n), [date], move);
    },
    (of) => named('LAST_DAY', [of('date')], (date) => addToDate(`${date.slice(0, 8)}01`, 1, -1)),
  ],
  condition: [
    (of, random) => {
      const [a, b] = random.pick([...TYPES.map((type) => [type, type]), ['whole', 'decimal']]).map((type) => of(type));
      const [operator, holds] = random.pick(Object.entries(COMPARISONS));
      return strict(infix(a, operator, b), [a, b], (x, y) => holds(compare(x, y)));
    },
    (of, random) => {
      const value = of(random.pick(TYPES));
      return formula(call('ISNULL', value), (row) => value.of(row) === null);
    },
    (of) => {
      const condition = of('condition');
      return strict(`(NOT ${condition.text})`, [condition], (value) => !value);
    },
    (of, random) => {
      const [a, b, settles] = [of('condition'), of('condition'), random.bool()];
      return formula(infix(a, settles ? 'OR' : 'AND', b), (row) => {
        const first = a.of(row);
        if (first === settles) return settles;
        const second = b.of(row);
        return second === settles ? settles : first === null ? null : second;
      });
    },
  ],
};

/** `fields` gives the type of each name. */
export function randomFormula(random, fields, type, depth = 2) {
  const of = (inner, most = depth - 1) => randomFormula(random, fields, inner, Math.max(most, 0));
  if (type === 'condition') return random.pick(OF_TYPE.condition.slice(0, depth > 0 ? 4 : 2))(of, random);
  if (depth > 0 && random.int(0, 3) > 0)
    return random.int(0, 2) === 0 ? random.pick(OF_ANY_TYPE)(of, type, random) : random.pick(OF_TYPE[type])(of, random);
  const names = Object.keys(fields).filter((name) => fields[name] === type);
  if (names.length === 0 || random.int(0, 4) === 0) return literal(random, type);
  const name = random.pick(names);
  return formula(name, (row) => row[name]);
}
