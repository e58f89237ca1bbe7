import type { InputPort, Outlet, Port } from '../../dataflow/dataflow.ts';
import { type FlowNote, gap } from '../../dataflow/notes.ts';
import { portType } from '../../dataflow/port-types.ts';
import type { CloudObject } from './entry.ts';

/** A field as it leaves a transformation. */
export interface Flowing extends Port {
  /** Such as `string` or `date/time`. */
  readonly datatype: string;
}

export type Incoming = InputPort & Flowing;

export function fieldOf(field: CloudObject): Flowing {
  const datatype = field
    .at('platformType')
    .text('##SID')
    .replace(/^.*typesystem\//, '');
  return { name: field.name, datatype, ...portType(datatype, field.number('precision'), field.number('scale')) };
}

/** The fields of one link as a group receives them, renamed to resolve conflicts. */
export function arriving(
  group: CloudObject,
  from: CloudObject,
  outlet: Outlet,
  fields: readonly Flowing[],
): Incoming[] {
  const conflict = group.list('conflictResolutions').find((each) => each.text('precedingTxName') === from.name);
  return fields.map((field) => {
    const name = conflict ? renamed(field.name, conflict.at('rule')) : field.name;
    return { ...field, name, from: { ...outlet, port: field.name }, ifNull: undefined, renamed: name !== field.name };
  });
}

/** The rules are taken in order, and each field goes by the first that names it; but a later one may still exclude it. */
export function applyRules(
  group: CloudObject,
  fields: readonly Incoming[],
  owner: string,
  notes: FlowNote[],
): Incoming[] {
  const rules = group.list('rules');
  if (rules.length === 0) return [...fields];
  const kept = new Map<Incoming, string>();
  for (const rule of rules) {
    const matches = matcher(rule);
    if (!matches)
      notes.push(gap('design-parameter', `${owner} has a field rule that is not converted (${rule.kind}).`));
    for (const field of fields.filter((each) => matches?.(each) ?? rule.flag('include'))) {
      const name = renamed(field.name, rule);
      if (!rule.flag('include')) kept.delete(field);
      else if (!kept.has(field) || name !== field.name) kept.set(field, name);
    }
  }
  return fields.flatMap((field) => {
    const name = kept.get(field);
    return name === undefined ? [] : [{ ...field, name, renamed: field.renamed || name !== field.name }];
  });
}

/** Whether the rules do anything but let all fields through as they are. */
export function isSelective(group: CloudObject): boolean {
  const rules = [...group.list('rules'), ...group.list('conflictResolutions').map((each) => each.at('rule'))];
  return rules.some((rule) => rule.kind !== 'TmplAllRule' || rule.flag('bulkRename') || !rule.flag('include'));
}

function matcher(rule: CloudObject): ((field: Flowing) => boolean) | undefined {
  if (rule.kind === 'TmplAllRule') return () => true;
  if (rule.kind === 'TmplNameRule') {
    const listed = [
      ...rule.list('names').map((each) => each.text('inputName')),
      ...rule.text('fieldNamesStr').split(/[;,]/),
    ];
    if (listed.some((name) => name.startsWith('$'))) return undefined;
    return ({ name }) => listed.some((each) => each.trim().toLowerCase() === name.toLowerCase());
  }
  if (/type/i.test(rule.kind)) {
    const types = rule.keys
      .flatMap((key) => [...rule.texts(key), ...rule.list(key).map((each) => each.text('##SID'))])
      .filter(Boolean);
    return types.length > 0
      ? ({ datatype }) => types.some((type) => type.replace(/^.*typesystem\//, '') === datatype)
      : undefined;
  }
  const [prefix, suffix, pattern] = [rule.text('prefix'), rule.text('suffix'), rule.text('pattern')];
  if (prefix && !/^(true|false)$/.test(prefix)) return ({ name }) => name.startsWith(prefix);
  if (suffix && !/^(true|false)$/.test(suffix)) return ({ name }) => name.endsWith(suffix);
  return pattern && /regex|pattern/i.test(rule.kind)
    ? ({ name }) => new RegExp(`^(?:${pattern})$`).test(name)
    : undefined;
}

function renamed(name: string, rule: CloudObject): string {
  if (!rule.flag('bulkRename')) {
    const listed = rule.list('names').find((each) => each.text('inputName').toLowerCase() === name.toLowerCase());
    return listed?.text('outputName') || name;
  }
  const option = rule.at('bulkRenameOption');
  const [, pattern, replacement = ''] = /^(.+)\/(.*)$/.exec(option.text('pattern')) ?? [];
  if (pattern) return name.replace(new RegExp(pattern), replacement.replaceAll('$0', '$$&'));
  return option.flag('suffix') ? name + option.text('literal') : option.text('literal') + name;
}
