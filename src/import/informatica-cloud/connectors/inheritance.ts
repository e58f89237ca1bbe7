import type { Element } from 'slimdom';
import { all, attribute, first, textAt } from '../../elements.ts';

/** A header or a parameter, with its template. */
export interface Pair {
  readonly name: string;
  readonly text: string;
}

/** An action with all that it inherits. */
export interface ActionBinding {
  readonly parameters: readonly Element[];
  readonly outputs: readonly Element[];
  readonly verb: string;
  readonly url: string;
  readonly multiUsing?: string;
  readonly headers: readonly Pair[];
  readonly otherParams: readonly Pair[];
  readonly body?: { readonly generateUsing?: string; readonly text: string };
  readonly authentication?: Element;
  /** Why it cannot be converted. */
  readonly lack?: string;
}

const KNOWN = new Set(['authentication', 'otherParams', 'httpHeaders', 'body', 'description']);

const EMPTY: ActionBinding = { parameters: [], outputs: [], verb: 'GET', url: '', headers: [], otherParams: [] };

export function bindingOf(action: Element, actions: readonly Element[], heirs: readonly Element[] = []): ActionBinding {
  const parent = parentOf(action, actions, heirs);
  const rest = first(action, 'binding/restSimpleBinding');
  const rules = rulesIn(first(action, 'inheritanceMetadata'));
  const ruleFor = (type: string, name?: string): string | undefined => {
    const rule = rules.find((each) => attribute(each, 'type')?.startsWith(type) && (!name || nameOf(each) === name));
    return attribute(rule, 'inherit');
  };
  const text = (rule: string | undefined, inherited = '', own = ''): string =>
    rule === 'extend' ? inherited + own : rule === 'inherit' ? inherited : own;
  const kept = (name: string, types: RegExp): boolean =>
    !rules.some(
      (rule) => nameOf(rule) === name && attribute(rule, 'inherit') === 'exclude' && types.test(sectionOf(rule)),
    );

  const fields = (inherited: readonly Element[], path: string, section: RegExp): Element[] => {
    const own = all(action, path);
    const isOwn = (name: string): boolean => own.some((each) => nameOf(each) === name);
    return [...inherited.filter((each) => kept(nameOf(each), section) && !isOwn(nameOf(each))), ...own];
  };
  const pairs = (inherited: readonly Pair[], path: string, section: RegExp): Pair[] => {
    const merged = new Map(inherited.filter(({ name }) => kept(name, section)).map((pair) => [pair.name, pair.text]));
    for (const element of all(rest, path)) {
      const name = nameOf(element);
      const rule = rules.find((each) => nameOf(each) === name && section.test(sectionOf(each)));
      merged.set(
        name,
        text(merged.has(name) ? attribute(rule, 'inherit') : undefined, merged.get(name), element.textContent ?? ''),
      );
    }
    return [...merged].filter(([name]) => name !== '').map(([name, value]) => ({ name, text: value.trim() }));
  };

  const body = first(rest, 'body');
  const bodyRule = ruleFor('content');
  const ownBody = body && {
    generateUsing: attribute(body, 'generateUsing'),
    text: text(bodyRule, parent.body?.text, body.textContent ?? ''),
  };
  const unknown = rest?.children.find(
    (child) => !KNOWN.has(child.localName) && (child.hasChildNodes() || child.hasAttributes()),
  );
  const login = first(rest, 'authentication');
  const other = first(action, 'binding')?.children.find((child) => child !== rest) ?? unknown;
  return {
    parameters: fields(parent.parameters, 'input/parameter', /^input/),
    outputs: fields(parent.outputs, 'output/field', /^output/),
    verb: attribute(rest, 'verb')?.toUpperCase() ?? parent.verb,
    url: text(ruleFor('url'), parent.url, attribute(rest, 'url')).trim() || parent.url,
    multiUsing: attribute(rest, 'multiUsing') ?? parent.multiUsing,
    headers: pairs(parent.headers, 'httpHeaders/header', /^httpHeaders/),
    otherParams: pairs(parent.otherParams, 'otherParams/otherParam', /^otherParams/),
    body: bodyRule === 'exclude' ? undefined : bodyRule === 'inherit' ? parent.body : (ownBody ?? parent.body),
    authentication: ruleFor('auth') === 'exclude' ? undefined : isFilled(login) ? login : parent.authentication,
    lack: parent.lack ?? (other && `Its binding has <${other.localName}>, which is not imported.`),
  };
}

function parentOf(action: Element, actions: readonly Element[], heirs: readonly Element[]): ActionBinding {
  const name = attribute(action, 'inherits');
  if (!name) return EMPTY;
  const parent = actions.find((each) => nameOf(each) === name);
  if (parent && !heirs.includes(parent)) return bindingOf(parent, actions, [...heirs, action]);
  return { ...EMPTY, lack: `It inherits from "${name}", which is not in the connector, or leads back to it.` };
}

function isFilled(login: Element | undefined): boolean {
  const settings = login?.children.filter(({ localName }) => localName !== 'isExpressionInPassword') ?? [];
  return settings.some((setting) => textAt(login, setting.localName) !== undefined || setting.hasAttributes());
}

function rulesIn(section: Element | undefined): Element[] {
  return [...all(section, 'attribute'), ...all(section, 'section').flatMap(rulesIn)];
}

function sectionOf(rule: Element): string {
  return attribute(rule.parentElement ?? undefined, 'type') ?? '';
}

function nameOf(element: Element): string {
  return attribute(element, 'name') ?? '';
}
