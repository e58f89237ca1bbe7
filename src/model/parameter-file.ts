import { distance } from 'fastest-levenshtein';
import type { Fields } from './fields.ts';
import { describeMismatches, fitValue } from './input.ts';
import type { JsonObject } from './json.ts';
import { matchName } from './names.ts';

export interface ParameterValues {
  /** By the parameter's declared name. Null where nothing follows the `=`. */
  readonly values: JsonObject;
  /** An error, with its line: a malformed heading, a misspelled name, or a value of the wrong type. */
  readonly misfit?: string | undefined;
  /** A warning, with its line: an unknown name that may be a typo for a parameter that the file leaves unset. */
  readonly warning?: string;
  /** The headings that the file has, if the wanted one is not among them. */
  readonly otherSections?: readonly string[];
}

interface Setting {
  readonly line: number;
  readonly value: string;
  /** The precedence of its scope. The narrowest is 0. */
  readonly rank: number;
}

const GLOBAL = 'global';

/** A comment may follow it. */
const HEADING = /^\[.*?\](?=\s*(?:$|[#;]|--|\/\/))/;

/**
 * Reads the values of `parameters` from a PowerCenter or Informatica Cloud parameter file. The narrowest scope wins:
 * the section itself, the enclosing worklets and workflow, then `[Global]` and the lines above all headings. Within a
 * scope the first line wins.
 */
export function readParameterFile(text: string, parameters: Fields, section?: string): ParameterValues {
  const scopes = [...(section === undefined ? [] : scopesOf(headingOf(section).toLowerCase())), GLOBAL];
  const found = new Map<string, Setting>();
  const unknown = new Map<string, Setting>();
  // A session's section can be named in three ways, which take the first three ranks.
  const ownRanks = /\.st:/i.test(section ?? '') ? 3 : 1;
  const headings: string[] = [];
  let rank = scopes.length - 1;
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  for (const [index, line] of lines.entries()) {
    if (line.startsWith('[')) {
      const heading = HEADING.exec(line)?.[0];
      // Skipping a malformed heading would assign its values to the section above it.
      if (heading === undefined)
        return { values: {}, misfit: `On line ${index + 1}, the heading does not end in "]".` };
      headings.push(headingOf(heading));
      rank = scopes.indexOf(headingOf(heading).toLowerCase());
      continue;
    }
    const [, written = '', value = ''] = /^\${0,2}([^=]*?)\s*=\s*(.*)$/.exec(line) ?? [];
    const name = matchName(written, Object.keys(parameters));
    // With one $, a name is a setting of the session, such as $DBConnection.
    if (name === undefined && written && line.startsWith('$$') && rank >= 0 && rank < ownRanks)
      unknown.set(written, { line: index + 1, value, rank });
    if (name === undefined || rank < 0 || rank >= (found.get(name)?.rank ?? Infinity)) continue;
    found.set(name, { line: index + 1, value, rank });
  }
  const present =
    section === undefined || headings.some((heading) => scopes.slice(0, -1).includes(heading.toLowerCase()));
  const unset = Object.keys(parameters).filter((name) => (found.get(name)?.rank ?? Infinity) >= ownRanks);
  const problems = checkUnknownNames(unknown, unset, found, section !== undefined);
  return { ...problems, ...fitted(found, parameters), ...(!present && { otherSections: headings }) };
}

/**
 * The task's own section may set `unknown` names, which Informatica ignores and other tasks may use. One that is nearly
 * the name of a parameter which that section leaves `unset` is a mistake. Without a section, any task may share the lines.
 */
function checkUnknownNames(
  unknown: ReadonlyMap<string, Setting>,
  unset: readonly string[],
  found: ReadonlyMap<string, Setting>,
  hasSection: boolean,
): Pick<ParameterValues, 'misfit' | 'warning'> {
  for (const [written, { line }] of unknown) {
    const maxEdits = written.length < 6 ? 1 : 2;
    const meant = unset.find((name) => distance(name.toLowerCase(), written.toLowerCase()) <= maxEdits);
    if (meant === undefined || written.length < 3) continue;
    const message = `On line ${line}, $$${written} is no parameter of the mapping. Did you mean $$${meant}?`;
    return hasSection ? { misfit: message } : { warning: message };
  }
  const [first] = unknown;
  const missing = unset.filter((name) => !found.has(name));
  if (!hasSection || !first || missing.length === 0) return {};
  const names = missing.map((name) => `$$${name}`).join(', ');
  return {
    warning: `On line ${first[1].line}, $$${first[0]} is no parameter of the mapping, and no line sets ${names}.`,
  };
}

/** The raw text that the file assigns to one name. */
export function parameterIn(text: string, section: string, name: string): string | undefined {
  const value = readParameterFile(text, { [name]: { type: 'text' } }, section).values[name];
  return value === undefined ? undefined : String(value ?? '');
}

function fitted(found: ReadonlyMap<string, Setting>, parameters: Fields): ParameterValues {
  const values: JsonObject = {};
  for (const [name, field] of Object.entries(parameters)) {
    const { line, value } = found.get(name) ?? {};
    if (value === undefined) continue;
    const temporal = field.type === 'date' || field.type === 'datetime';
    // Informatica's own files write dates as MM/DD/YYYY HH24:MI:SS, whatever the country.
    const iso = temporal ? value.replace(/^(\d\d)\/(\d\d)\/(\d{4})/, '$3-$1-$2') : value;
    const given = field.type === 'date' ? iso.replace(/ 00:00:00(\.0+)?$/, '') : iso;
    const fit = fitValue({ ...field, default: undefined }, given || null, `$$${name}`, { typed: true });
    if (fit.misfits.length > 0) return { values, misfit: `On line ${line}, ${describeMismatches(fit.misfits)}` };
    values[name] = fit.value;
  }
  return { values };
}

/** `[Project].[Folder].[Task]` and `[Project.Folder.Task]` are one heading. */
function headingOf(written: string): string {
  return written.replace(/\s*[[\]]\s*/g, '').trim();
}

/** The headings that apply to `folder.wf:flow.wt:worklet.st:session`, narrowest first. */
function scopesOf(section: string): string[] {
  const parts = section.split(/\.(?=(?:wf|wt|st):)/);
  const [folder] = parts;
  const session = /\.st:(.*)$/.exec(section)?.[1];
  const around = parts.map((_, index) => parts.slice(0, parts.length - index).join('.')).slice(1, -1);
  return [section, ...(session === undefined ? [] : [`${folder}.${session}`, session]), ...around];
}
