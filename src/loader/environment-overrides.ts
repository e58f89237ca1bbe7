import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { parse } from './parse.ts';
import type { Project } from './project.ts';
import type { Site } from './site.ts';

export const environmentsKey = z.record(z.string(), z.record(z.string(), z.json())).optional();

export interface Variant<Keys> {
  readonly keys: Keys;
  /** Points at the environment's overrides where there are any. */
  readonly site: Site;
  /** What the environment sets itself, as written. */
  readonly overrides: JsonObject;
}

/**
 * Parses a definition with `read`, with the current environment's overrides applied. The other environments' overrides
 * are checked too, so that an error in `prod` is found before the deploy.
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

/** A deep merge of maps. Null removes a key, and an inner map with a different `type` replaces the whole map. */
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
