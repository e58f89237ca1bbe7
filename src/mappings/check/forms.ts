import type { Site } from '#loader/site.ts';

/**
 * Which of several forms a map of keys has. Each form is told by its own key, and lists the other keys that go with it.
 * A form that lists `connection` needs one.
 */
export function chooseForm<Form extends string>(
  written: Readonly<Record<string, unknown>>,
  forms: Readonly<Record<Form, readonly string[]>>,
  site: Site,
): Form | undefined {
  const given = Object.keys(written).filter((key) => written[key] !== undefined);
  const names = Object.keys(forms) as Form[];
  const form = names.find((name) => given.includes(name));
  if (form === undefined)
    return site.reportKey('missing-one-of', { detail: `This needs one of the keys ${names.join(', ')}.` });
  const stray = given.filter((key) => key !== form && !forms[form].includes(key));
  for (const key of stray) site.at(key).reportKey('key-conflict', { key, because: `it does not go with "${form}"` });
  if (forms[form].includes('connection') && !given.includes('connection'))
    return site.reportKey('missing-key', { key: 'connection' });
  return stray.length === 0 ? form : undefined;
}
