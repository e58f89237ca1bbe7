import type { Element } from 'slimdom';
import { own } from '#model/names.ts';
import type { ImportContext, Written } from '../../asset.ts';
import { all, attribute, first, textAt } from '../../elements.ts';
import { mapOf } from '../../written.ts';
import type { Declared } from './declarations.ts';

/** Any other setting of a URL may narrow who can call it, as "only through the API gateway" does. */
const REST_SETTINGS = /^(allowAnonymousAccess|allowed(Users|Groups|Roles)|wholePayload)$/;

/** Each switch has two names of opposite sense: `…AsNull` and `…AsNotNull`. */
export function switchOf(process: Element, stem: string, word: string): boolean | undefined {
  const [plain, negated] = [word, `Not${word}`].map((ending) =>
    all(process, 'extData/nvpair')
      .find((pair) => attribute(pair, 'name') === stem + ending)
      ?.textContent?.trim(),
  );
  if (plain !== undefined) return plain === 'true';
  return negated === undefined ? undefined : negated !== 'true';
}

/** Who may call a process, or post a message. Undefined if the original names nobody. */
export function accessOf(deployment: Element | undefined, agent: string | undefined, context: ImportContext): unknown {
  const rest = first(deployment, 'rest');
  const unknown = rest?.children.find(
    ({ localName, textContent }) => !REST_SETTINGS.test(localName) && textContent?.trim() !== 'false',
  );
  if (unknown) {
    return void context.gap('access-rule', `Its URL has the setting "${unknown.localName}", so it now has no URL.`);
  }
  const open = first(rest, 'allowAnonymousAccess')?.textContent?.trim();
  if (open === '' || open === 'true') {
    if (!agent) return 'anonymous';
    context.gap(
      'agent-access',
      `It took anonymous calls on the agent ${agent}. It now needs a user of the group "${agent}".`,
    );
    return { groups: [agent] };
  }
  const listed = (name: string): string[] => {
    const holders = all(rest, name).flatMap((list) => (list.children.length > 0 ? list.children : [list]));
    const names = holders.flatMap(({ textContent }) => (textContent ?? '').split(',')).map((each) => each.trim());
    return [...new Set(names.filter(Boolean))];
  };
  const users = listed('allowedUsers').map((user) => user.replaceAll(':', '_'));
  const groups = [...listed('allowedGroups'), ...listed('allowedRoles').map((role) => `role ${role}`)];
  if (groups.length > 0) context.remark('group-members', `It is open to the groups ${groups.join(', ')}.`);
  return mapOf(Object.entries({ users, groups }).filter(([, names]) => names.length > 0));
}

/** Keeps the shape of the original's requests and answers. */
export function httpOf(process: Element, declared: readonly Declared[], context: ImportContext): Written | undefined {
  const answers = process.localName === 'process';
  const outer = declared.filter(({ group }) => group === 'input' || (group === 'output' && answers));
  const whole = (group: string): string | undefined => {
    if (attribute(first(process, 'deployment/rest/wholePayload'), `${group}WholePayload`) !== 'true') return undefined;
    const [only, ...others] = outer.filter((each) => each.group === group);
    if (others.length === 0) return only?.name;
    return void context.gap('http-answer', `Its ${group} is a whole payload, but has several fields.`);
  };
  const gives = (type: string): boolean => outer.some(({ group, field }) => group === 'output' && field.type === type);
  const nullIfEmpty = [
    ...(gives('text') && switchOf(process, 'treatEmptyStringAs', 'Null') ? ['text'] : []),
    ...(gives('list') && switchOf(process, 'treatEmptyObjectListAs', 'Array') === false ? ['list'] : []),
  ];
  const shape = {
    names: mapOf(outer.filter(({ name, original }) => name !== original).map(({ name, original }) => [name, original])),
    request: whole('input'),
    response: whole('output'),
    nullIfEmpty: nullIfEmpty.length > 0 ? nullIfEmpty : undefined,
  };
  return mapOf(Object.entries(shape).filter(([, value]) => value !== undefined));
}

/** The trigger of a process that an event starts. */
export function triggersOf(process: Element, readsInput: boolean, context: ImportContext): Written[] | undefined {
  const event = first(process, 'deployment/event');
  if (!event) return undefined;
  const source = attribute(event, 'eventSource') ?? textAt(event, 'eventSource') ?? '';
  const [name = '', ...rest] = source.split(':');
  const trigger = own(context.find('connection', { name })?.offers?.events ?? {}, rest.join(':'));
  if (!trigger)
    return void context.gap('event-source', `It was started by the event "${source}", and now has no trigger.`);
  if (!readsInput) return [trigger];
  const written = JSON.stringify(trigger);
  return void context.gap('event-source', `It reads the event "${source}". The trigger ${written} gives other input.`);
}
