import type { Project } from '#loader/project.ts';
import type { Site } from '#loader/site.ts';
import type { Access } from '#model/manifest.ts';

/** With an OIDC issuer, users and groups may be known only there. */
export function checkAccess(access: Access | undefined, site: Site, { users, oidc, broken }: Project): void {
  if (typeof access !== 'object' || oidc || broken) return;
  const known = Object.keys(users);
  access.users.forEach((name, index) => {
    if (!known.includes(name)) site.at('users', index).report('unknown-name', { what: 'user', name, known });
  });
  const groups = new Set(Object.values(users).flatMap((user) => user.groups));
  access.groups.forEach((group, index) => {
    if (!groups.has(group)) site.at('groups', index).report('empty-group', { group, known: groups });
  });
}
