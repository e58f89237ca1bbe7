import { z } from 'zod';
import { loadDefinitions } from '#loader/load.ts';
import { diskFiles } from '#loader/project-files.ts';
import { isObject } from '#model/json.ts';
import type { Written } from './asset.ts';
import { SecretNames } from './names.ts';
import { mapOf } from './written.ts';

const access = z.object({ users: z.array(z.string()).default([]) });

/** The project's own definition. It has each user whom a process names; an export does not say who is in a group. */
export function projectDefinition(name: string, org: string, definitions: readonly Written[]): Written {
  const secrets = new SecretNames();
  const users = [...new Set(definitions.flatMap(usersIn))].sort();
  const passwords = users.map((user) => [user, { password: { secret: secrets.of('users', user) } }] as const);
  return { kind: 'project', name, org, users: mapOf(passwords) };
}

/** If `out` is already a project, its settings are kept. Returns a message that says so and lists what they lack. */
export function settledProject(out: string, imported: Written): string | undefined {
  const existing =
    diskFiles.isFolder(out) && loadDefinitions(out, diskFiles, []).find(({ kind }) => kind === 'project');
  if (!existing) return undefined;
  const known = isObject(existing.keys?.users) ? existing.keys.users : {};
  const lacking = Object.keys(imported.users ?? {}).filter((user) => !Object.hasOwn(known, user));
  const kept = `The project's settings in ${existing.site.file.name} were left as they are.`;
  return lacking.length > 0 ? `${kept} Add these users to them: ${lacking.join(', ')}.` : kept;
}

function usersIn(written: unknown): string[] {
  if (typeof written !== 'object' || written === null) return [];
  return Object.entries(written).flatMap(([key, value]) =>
    key === 'access' ? (access.safeParse(value).data?.users ?? []) : usersIn(value),
  );
}
