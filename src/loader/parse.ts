import type { z } from 'zod';
import { isObject } from '#model/json.ts';
import { hint, nearest } from './problems/hint.ts';
import type { Site } from './site.ts';

type Issue = z.core.$ZodIssue;

/** Parses `written` with `schema`. On failure, reports one problem per error and returns undefined. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  written: unknown,
  site: Site,
): z.output<Schema> | undefined {
  const first = schema.safeParse(written, { error: describe, reportInput: true });
  if (first.success) return first.data;
  const issues = first.error.issues.flatMap(mostRelevant);
  const retyped = issues.reduce((value, issue) => retype(value, issue, site), written);
  if (retyped !== written) return parse(schema, retyped, site);
  report(issues, site);
  return undefined;
}

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of names and values',
};

/** Rewords a Zod issue for users. A schema's own message takes precedence. */
function describe(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return `This should be ${TYPE_WORDS[issue.expected] ?? issue.expected}.`;
    case 'invalid_value':
      return notOneOf(issue.input, issue.values);
    case 'invalid_union':
      return Array.isArray(issue.options) && isObject(issue.input)
        ? notOneOf(issue.input[String(issue.discriminator)], issue.options)
        : undefined;
    case 'invalid_key':
      return issue.issues[0]?.message;
    case 'too_small':
      return issue.origin === 'number' ? `This should be at least ${issue.minimum}.` : 'This should not be empty.';
    case 'too_big':
      return `This should be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}.`;
    // The message is the only way to pass data from here, where the schema is available, to `report`.
    case 'unrecognized_keys':
      return Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {}).join(' ');
    default:
      return undefined;
  }
}

function notOneOf(input: unknown, values: readonly unknown[]): string {
  const known = values.map(String);
  if (typeof input !== 'string') return `This should be ${known.length > 1 ? 'one of ' : ''}${known.join(', ')}.`;
  return `"${input}" is not allowed here.${hint(input, known)}`;
}

/** For a union, picks the issues of the form whose shape best matches the value. */
function mostRelevant(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [issue];
  const hasOtherShape = (inner: Issue): boolean =>
    inner.path.length === 0 &&
    (inner.code === 'invalid_type' || (inner.code === 'invalid_value' && typeof inner.input === 'object'));
  const forms = issue.errors.map((form) => form.flatMap(mostRelevant));
  const fitting = forms.filter((form) => !form.some(hasOtherShape)).sort((a, b) => a.length - b.length);
  return (fitting[0] ?? forms[0] ?? []).map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
}

/**
 * YAML infers a scalar's type from its text. Convert it to what the schema expects: `password: 1234`, `required: True`.
 */
function retype(written: unknown, issue: Issue, site: Site): unknown {
  if (issue.code !== 'invalid_type') return written;
  const { expected, input, path } = issue;
  const text = String(input);
  if (expected === 'string' && ['number', 'boolean'].includes(typeof input)) return withValue(written, path, text);
  if (typeof input !== 'string' || !site.at(...path).unquoted) return written;
  if (expected === 'boolean' && /^(true|false|yes|no)$/i.test(text))
    return withValue(written, path, /^[ty]/i.test(text));
  if (expected === 'number' && /^-?\d+(\.\d+)?$/.test(text)) return withValue(written, path, Number(text));
  return written;
}

function withValue(whole: unknown, [key, ...rest]: readonly PropertyKey[], value: unknown): unknown {
  if (key === undefined) return value;
  if (Array.isArray(whole)) return whole.with(Number(key), withValue(whole[Number(key)], rest, value));
  return isObject(whole) ? { ...whole, [key]: withValue(whole[String(key)], rest, value) } : whole;
}

function report(issues: readonly Issue[], site: Site): void {
  const misspelled = new Set<string>();
  for (const issue of issues) {
    if (issue.code !== 'unrecognized_keys') continue;
    const known = issue.message.split(' ').filter(Boolean);
    for (const key of issue.keys) {
      site.at(...issue.path, key).reportKey('unknown-key', { key, known });
      misspelled.add([...issue.path, nearest(key, known)].join('\n'));
    }
  }
  for (const { code, path, input, message } of issues) {
    if (code === 'unrecognized_keys' || misspelled.has(path.join('\n'))) continue;
    const here = site.at(...path);
    if (code === 'invalid_key') here.reportKey('invalid-value', { detail: message });
    else if (input === undefined && code !== 'custom') here.reportKey('missing-key', { key: String(here.path.at(-1)) });
    else here.report('invalid-value', { detail: message });
  }
}
