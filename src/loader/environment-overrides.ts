import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { parse } from './parse.ts';
import type { Project } from './project.ts';
import type { Site } from './site.ts';

export const environmentsKey = z.record(z.string(), z.record(z.string(), z.json())).optional();

export interface Variant<Keys> {
  readonly keys: Keys;
  /** It points into the environment's own keys where there are any. */
  readonly site: Site;
  /** What the environment sets itself, as written. */
  readonly overrides: JsonObject;
}

/**
 * A definition as the environment being built sees it, read by `read`. What the other environments set is read too,
 * so that a mistake in `prod` does not wait for the deploy.
 */
export function inEnvironment<Keys>(
  { environments, ...common }: JsonObject,
  site: Site,
  project: Project,
  read: (written: JsonObject, site: Site) => Keys | undefined,
): Variant<Keys> | undefined {
  const overrides = parse(environmentsKey, environments, site.at('environments')) ?? {};
  const variant = (name: string): Variant<Keys> | undefined => {
    const here = site.within(name);
    const differing = overrides[name] ?? {};
    const keys = read(merge(common, differing), here);
    return keys && { keys, site: here, overrides: differing };
  };
  const own = variant(project.environment.name);
  for (const name of Object.keys(overrides)) {
    if (!project.environments.includes(name)) {
      site
        .at('environments', name)
        .reportKey('unknown-name', { what: 'environment', name, known: project.environments });
    } else if (own && name !== project.environment.name) {
      variant(name);
    }
  }
  return own;
}

/** Map by map. Null takes a key away, and an inner map of another `type` takes the place of the whole map. */
function merge(base: JsonObject, override: JsonObject): JsonObject {
  const merged = new Map<string, Json>(Object.entries(base));
  for (const [key, value] of Object.entries(override)) {
    const old = merged.get(key);
    const alike = isObject(old) && isObject(value) && (key === 'values' || (value.type ?? old.type) === old.type);
    if (value === null) merged.delete(key);
    else merged.set(key, alike ? merge(old, value) : value);
  }
  return Object.fromEntries(merged);
}
