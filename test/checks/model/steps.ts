// Random mappings. Each step has its keys, the fields that it leaves, and what it does, one row after another.
import { orElse, randomFormula, TYPES } from './formulas.ts';
import {
  COMPARISONS,
  compare,
  OutOfModel,
  parseSample,
  present,
  quotient,
  RowFails,
  SAMPLES,
  sum,
  UNIT,
  whole,
} from './values.ts';

const DECLARED = { whole: 'integer', decimal: 'decimal(12,2)', text: 'text', date: 'date' };
const START = { whole: 0n, decimal: 0n, text: '', date: null };

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v, k)]));
const nulls = (fields) => mapValues(fields, () => null);
const only = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));

function groupsOf(rows, names) {
  const groups = new Map();
  for (const row of rows) {
    const key = JSON.stringify(names.map((name) => (row[name] === null ? null : `${row[name]}`)));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return [...groups.values()];
}

function byKeys(keys) {
  return (a, b) => {
    for (const { name, descending, nullsFirst } of keys) {
      const [x, y] = [a[name], b[name]];
      if (x === y) continue;
      if (x === null || y === null) return (x === null) === Boolean(nullsFirst) ? -1 : 1;
      return compare(x, y) * (descending ? -1 : 1);
    }
    return 0;
  };
}

function sortedGroups(rows, names) {
  return groupsOf(rows.toSorted(byKeys(names.map((name) => ({ name })))), names);
}

/** One mapping while it is made up: its files and steps, and how many rows the model has rejected. */
export class RandomMapping {
  files = {};
  steps = [];
  rejected = 0;
  /** Some row fails where its failure decides a result. */
  mustFail = false;
  names = 0;

  constructor(random, prefix) {
    this.random = random;
    this.prefix = prefix;
  }

  name = () => `f${++this.names}`;
  some = (fields, least = 1) => [
    ...new Set(Array.from({ length: this.random.int(least, 2) }, () => this.random.pick(Object.keys(fields)))),
  ];
  formula = (fields, type = this.random.pick(TYPES), depth = 2) => ({
    ...randomFormula(this.random, fields, type, depth),
    type,
  });

  /** What `change` makes of each row: a list of rows. A row for which it fails is rejected. */
  each(rows, change) {
    return rows.flatMap((row) => {
      try {
        return change(row);
      } catch (error) {
        if (!(error instanceof RowFails)) throw error;
        this.rejected++;
        this.mustFail ||= !error.besideNull;
        return [];
      }
    });
  }

  /** A new file, and the keys that read it. Its first column keeps a row of NULLs from being an empty line. */
  file() {
    const { random } = this;
    const fields = Object.fromEntries(['whole', ...TYPES].map((type) => [this.name(), type]));
    // DuckDB works on 2,048 rows at a time.
    const isLong = this.steps.length === 0 && random.int(0, 20) === 0;
    const texts = Array.from({ length: isLong ? 2500 : random.pick([0, 1, 3, 6, 12, 12, 20]) }, (_, line) =>
      Object.values(fields).map((type, column) => {
        if (column === 0) return `${line}`;
        return random.int(0, 5) === 0 ? null : random.pick(SAMPLES[type]);
      }),
    );
    const path = `${this.prefix}-${this.name()}.csv`;
    const cell = (text) => (text === null ? '' : /[",\n]|^ | $/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    this.files[path] = [Object.keys(fields), ...texts].map((line) => `${line.map(cell)}\n`).join('');
    const rows = texts.map((line) =>
      Object.fromEntries(Object.entries(fields).map(([name, type], column) => [name, parseSample(type, line[column])])),
    );
    return { keys: { connection: 'Files', path, fields: mapValues(fields, (type) => DECLARED[type]) }, fields, rows };
  }

  /** A flow is the name of its last step, with its fields and rows. */
  add(keys, from, { fields, rows }) {
    const name = `S${this.steps.length}`;
    this.steps.push({ name, ...(from && { from }), ...keys });
    return { name, fields, rows };
  }

  flow(length, start) {
    const file = start ? undefined : this.file();
    let flow = start ?? this.add({ read: file.keys }, undefined, file);
    for (let step = 0; step < length; step++) {
      const { keys, from = flow.name, fields = flow.fields, rows } = this.random.pick(Object.values(STEPS))(this, flow);
      if (rows.length > 10_000) throw new OutOfModel();
      flow = this.add(keys, from, { fields, rows });
    }
    return flow;
  }

  sortKeys(fields) {
    const keys = this.some(fields).map((name) => ({
      name,
      descending: this.random.bool(),
      nullsFirst: this.random.bool(),
    }));
    const written = keys.map(
      (key) => `${key.name}${key.descending ? ' desc' : ''}${key.nullsFirst ? ' nulls first' : ''}`,
    );
    return { written, order: byKeys(keys) };
  }

  /** An `on` between two sets of fields. */
  conditions(ours, theirs, matchNulls) {
    const pairs = this.some(theirs).map((name) => ({
      name,
      is: this.random.pick(['=', '=', '=', '<=', '>', '!=']),
      ours: this.formula(ours, theirs[name], 0),
    }));
    const holds = (row, other) =>
      pairs.every(({ name, is, ours }) => {
        const [a, b] = [other[name], ours.of(row)];
        return a === null || b === null ? matchNulls && is === '=' && a === b : COMPARISONS[is](compare(a, b));
      });
    return {
      on: Object.fromEntries(pairs.map(({ name, is, ours }) => [is === '=' ? name : `${name} ${is}`, ours.text])),
      holds,
    };
  }
}

const AGGREGATES = {
  COUNT: ['text', 'whole', (values) => whole(values.length)],
  SUM: ['decimal', 'decimal', sum],
  AVG: ['decimal', 'decimal', (values) => (values.length ? quotient(sum(values), BigInt(values.length)) : null)],
  MIN: ['text', 'text', (values) => values.toSorted(compare)[0] ?? null],
  MAX: ['date', 'date', (values) => values.toSorted(compare).at(-1) ?? null],
  FIRST: ['whole', 'whole', (values) => values[0] ?? null],
  LAST: ['text', 'text', (values) => values.at(-1) ?? null],
  MEDIAN: [
    'whole',
    'decimal',
    (values) => {
      const sorted = values.toSorted(compare);
      return values.length ? (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2n : null;
    },
  ],
};

const RUNNING = {
  'CUME(#)': (values, at) => sum(present(values.slice(0, at + 1))),
  'LAG(#)': (values, at) => values[at - 1] ?? null,
  'LEAD(#, 2, 5)': (values, at) => (at + 2 < values.length ? values[at + 2] : 5n * UNIT),
  'MOVINGSUM(#, 2)': (values, at) => {
    const last = present(values.slice(0, at + 1)).slice(-2);
    return last.length === 2 ? sum(last) : null;
  },
};

const STEPS = {
  derive(mapping, { fields: given, rows }) {
    const fields = { ...given };
    const derived = new Map();
    for (let count = mapping.random.int(1, 3); count > 0; count--) {
      const replaced = mapping.random.pick(Object.keys(given));
      const name = mapping.random.int(0, 3) === 0 && !derived.has(replaced) ? replaced : mapping.name();
      derived.set(name, mapping.formula(fields, undefined, 3));
      fields[name] = derived.get(name).type;
    }
    const change = (row) => {
      const seen = { ...row };
      for (const [name, { of }] of derived) seen[name] = of(seen);
      return [seen];
    };
    return {
      keys: { derive: mapValues(Object.fromEntries(derived), ({ text }) => text) },
      fields,
      rows: mapping.each(rows, change),
    };
  },

  variables(mapping, { fields, rows }) {
    const types = Object.fromEntries(
      Array.from({ length: mapping.random.int(1, 3) }, () => [
        mapping.name(),
        mapping.random.pick(['whole', 'whole', 'text', 'date']),
      ]),
    );
    const seen = { ...only(fields, mapping.some(fields)), ...types };
    const variables = mapValues(types, (type) =>
      // The manual says what becomes of the variables only where a row fails for its own values.
      mapping.random.int(0, 2) === 0
        ? mapping.formula(fields, type)
        : orElse(mapping.formula(seen, type, 3), mapping.formula(seen, type, 0)),
    );
    const shown = Object.fromEntries(Object.keys(types).map((name) => [mapping.name(), name]));
    let kept = mapValues(types, (type) => START[type]);
    const change = (row) => {
      const next = { ...kept };
      for (const [name, { of }] of Object.entries(variables)) next[name] = of({ ...row, ...next });
      kept = next;
      return [{ ...row, ...mapValues(shown, (name) => next[name]) }];
    };
    return {
      keys: {
        derive: shown,
        variables: mapValues(variables, ({ text, type }) => ({ formula: text, type: DECLARED[type] })),
      },
      fields: { ...fields, ...mapValues(shown, (name) => types[name]) },
      rows: mapping.each(rows, change),
    };
  },

  running(mapping, { fields, rows }) {
    const derived = Array.from({ length: 3 }, () => {
      const [written, look] = mapping.random.pick([...Object.entries(RUNNING), ['#', (values, at) => values[at]]]);
      const { text, of } = mapping.formula(fields, 'decimal');
      return { name: mapping.name(), text: written.replace('#', () => text), of, look };
    });
    const named = (pick) => Object.fromEntries(derived.map((each) => [each.name, pick(each)]));
    const sound = mapping.each(rows, (row) => [{ ...row, ...named(({ of }) => of(row)) }]);
    const columns = named(({ name }) => sound.map((row) => row[name]));
    return {
      keys: { derive: named(({ text }) => text) },
      fields: { ...fields, ...named(() => 'decimal') },
      rows: sound.map((row, at) => ({ ...row, ...named(({ name, look }) => look(columns[name], at)) })),
    };
  },

  filter(mapping, { fields, rows }) {
    const { text, of } = mapping.formula(fields, 'condition');
    return { keys: { filter: text }, rows: mapping.each(rows, (row) => (of(row) ? [row] : [])) };
  },

  route(mapping, { name, fields, rows }) {
    const [a, b] = [mapping.formula(fields, 'condition'), mapping.formula(fields, 'condition')];
    const router = mapping.add({ route: { A: a.text, B: b.text } }, name, {}).name;
    const tested = mapping.each(rows, (row) => [{ row, A: a.of(row), B: b.of(row) }]);
    const [first, second] = mapping.random.pick([
      ['A', 'default'],
      ['B', 'A'],
      ['default', 'B'],
    ]);
    const group = (which) =>
      tested.filter((each) => (which === 'default' ? !each.A && !each.B : each[which])).map(({ row }) => row);
    return {
      keys: { union: `${router}.${second}` },
      from: `${router}.${first}`,
      rows: [...group(first), ...group(second)],
    };
  },

  union(mapping, flow) {
    const other = mapping.flow(mapping.random.int(0, 1));
    const fields = { ...flow.fields, ...other.fields };
    return {
      keys: { union: other.name },
      fields,
      rows: [...flow.rows, ...other.rows].map((row) => ({ ...nulls(fields), ...row })),
    };
  },

  sort(mapping, { fields, rows }) {
    const { written, order } = mapping.sortKeys(fields);
    return { keys: { sort: written }, rows: rows.toSorted(order) };
  },

  distinct(mapping, { fields, rows }) {
    const by = mapping.some(fields, 0);
    const groups = groupsOf(rows, by.length > 0 ? by : Object.keys(fields));
    return { keys: { distinct: by.length > 0 ? by : true }, rows: groups.map(([first]) => first) };
  },

  rank(mapping, { fields, rows }) {
    const [by, as, top] = [mapping.some(fields, 0), mapping.name(), mapping.random.int(1, 4)];
    const { written, order } = mapping.sortKeys(fields);
    const ranked = (group) =>
      group
        .toSorted(order)
        .slice(0, top)
        .map((row, _, best) => ({ ...row, [as]: whole(1 + best.findIndex((other) => order(other, row) === 0)) }));
    return {
      keys: { rank: { order: written, by, top, as } },
      fields: { ...fields, [as]: 'whole' },
      rows: sortedGroups(rows, by).flatMap(ranked),
    };
  },

  aggregate(mapping, { fields, rows }) {
    const by = mapping.some(fields, 0);
    const [last, bare] = [mapping.name(), mapping.random.pick(Object.keys(fields))];
    const results = Array.from({ length: 2 }, () => {
      const [written, [from, type, gather]] = mapping.random.pick(Object.entries(AGGREGATES));
      const [value, filter] = [mapping.formula(fields, from, 1), mapping.formula(fields, 'condition', 0)];
      return { name: mapping.name(), text: `${written}(${value.text}, ${filter.text})`, type, gather, value, filter };
    });
    const named = (pick) => Object.fromEntries(results.map((result) => [result.name, pick(result)]));
    const sound = mapping.each(rows, (row) => [
      { ...row, ...named(({ value, filter }) => (filter.of(row) ? value.of(row) : null)) },
    ]);
    return {
      keys: { aggregate: { by, fields: { ...named(({ text }) => text), [last]: bare } } },
      fields: { ...only(fields, by), ...named(({ type }) => type), [last]: fields[bare] },
      rows: sortedGroups(sound, by).map((group) => ({
        ...only(group[0], by),
        ...named(({ name, gather }) => gather(present(group.map((row) => row[name])))),
        [last]: group.at(-1)[bare],
      })),
    };
  },

  lookup(mapping, { fields, rows }) {
    const theirs = mapping.file();
    const [onMultiple, matchNulls] = [mapping.random.pick(['fail', 'first', 'last', 'all']), mapping.random.bool()];
    const { on, holds } = mapping.conditions(fields, theirs.fields, matchNulls);
    const change = (row) => {
      const found = theirs.rows.filter((other) => holds(row, other));
      if (onMultiple === 'fail' && found.length > 1) throw new RowFails();
      const taken = { first: found.slice(0, 1), last: found.slice(-1) }[onMultiple] ?? found;
      return (found.length > 0 ? taken : [nulls(theirs.fields)]).map((other) => ({ ...row, ...other }));
    };
    return {
      keys: { lookup: { ...theirs.keys, on, onMultiple, matchNulls } },
      fields: { ...fields, ...theirs.fields },
      rows: mapping.each(rows, change),
    };
  },

  join(mapping, { fields, rows }) {
    const theirs = mapping.flow(mapping.random.int(0, 1));
    const type = mapping.random.pick(['inner', 'left', 'right', 'full']);
    const { on, holds } = mapping.conditions(fields, theirs.fields, false);
    const ours = rows.flatMap((row) => {
      const found = theirs.rows.filter((other) => holds(row, other));
      return (found.length === 0 && /left|full/.test(type) ? [nulls(theirs.fields)] : found).map((other) => ({
        ...row,
        ...other,
      }));
    });
    const alone = theirs.rows.filter((other) => /right|full/.test(type) && !rows.some((row) => holds(row, other)));
    return {
      keys: { join: { with: theirs.name, on, type } },
      fields: { ...fields, ...theirs.fields },
      rows: [...ours, ...alone.map((other) => ({ ...nulls(fields), ...other }))],
    };
  },

  normalize(mapping, { fields, rows }) {
    const type = mapping.random.pick(Object.values(fields));
    const repeats = Object.keys(fields).filter((name) => fields[name] === type);
    const rest = Object.keys(fields).filter((name) => fields[name] !== type);
    const [name, index] = [mapping.name(), mapping.name()];
    return {
      keys: { normalize: { fields: { [name]: repeats }, index } },
      fields: { ...only(fields, rest), [name]: type, [index]: 'whole' },
      rows: rows.flatMap((row) =>
        repeats.map((repeat, at) => ({ ...only(row, rest), [name]: row[repeat], [index]: whole(at + 1) })),
      ),
    };
  },

  sequence(mapping, { fields, rows }) {
    const field = mapping.name();
    return {
      keys: { sequence: { field, counter: field } },
      fields: { ...fields, [field]: 'whole' },
      rows: rows.map((row, at) => ({ ...row, [field]: whole(at + 1) })),
    };
  },
};
