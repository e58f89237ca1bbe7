import { z } from 'zod';
import type { Environment, Manifest } from '#model/manifest.ts';
import { own } from '#model/names.ts';
import { LOCAL, prefixOf } from '#model/resources.ts';
import { environmentSchema } from './environment-schema.ts';
import type { Definition } from './load.ts';
import { parse } from './parse.ts';
import { secretRef, timezone } from './schemas.ts';

/** The project's settings, for the environment being built. */
export interface Project extends Pick<Manifest, 'prefix' | 'org' | 'timezone' | 'mail' | 'users' | 'oidc'> {
  readonly name: string;
  readonly environment: Environment;
  readonly environments: readonly string[];
  /** The environments that name an AWS account. */
  readonly accounts: readonly string[];
  /** Whether the environment is one on AWS. */
  readonly deployed: boolean;
  /** Its own definition is invalid, so a missing setting is not reported again. */
  readonly broken: boolean;
}

const user = z.strictObject({
  password: secretRef.optional().describe('For a Basic login.'),
  apiKey: secretRef.optional().describe('A bearer token that identifies this user.'),
  groups: z.array(z.string()).default([]).describe('The groups that `access` can name. `operators` see every run.'),
});

const oidc = z.strictObject({
  issuer: z.url({ protocol: /^https?$/ }).describe("The issuer's URL."),
  audience: z.string().describe('The audience that a token must be for.'),
  userClaim: z.string().default('sub').describe("The claim that holds the user's name."),
  groupsClaim: z.string().default('groups').describe("The claim that holds the user's groups."),
});

const sender = z.string().regex(/\S@\S/, 'This should be an e-mail address.');

export const projectSchema = z.strictObject({
  org: z
    .string()
    .regex(/^[\w.-]+$/, 'The org is part of URLs: use letters, digits and _ . -')
    .optional()
    .describe("The `<org>` of public URLs. Default: the project's name."),
  timezone: timezone.default('UTC').describe("The time zone of schedules and of today's date."),
  mail: z
    .strictObject({ from: sender.describe('The sender: an address that SES has verified.') })
    .optional()
    .describe('How mail is sent.'),
  users: z
    .record(z.string().regex(/^[^:]+$/, "A user's name cannot hold a colon."), user)
    .default({})
    .describe('Who can log in, by name.'),
  oidc: oidc.optional().describe('An issuer whose JWTs are accepted as bearer tokens.'),
  environments: z
    .record(
      z.string().regex(/^[a-z][a-z0-9]{0,11}$/, "An environment's name is up to 12 lowercase letters and digits."),
      environmentSchema,
    )
    .default({})
    .describe('Where the project is deployed, by name. `local` always exists.'),
});

export function localEnvironmentsOf({ environments, accounts }: Project): string[] {
  return environments.filter((name) => !accounts.includes(name));
}

export function readProject(definitions: readonly Definition[], environmentName: string, forAws = false): Project {
  const [definition, ...others] = definitions.filter(({ kind }) => kind === 'project');
  for (const { site } of others) {
    site
      .at('name')
      .report('duplicate-name', { what: 'project', name: definition?.name ?? '', other: `${definition?.site}` });
  }
  const parsed = definition?.keys && parse(projectSchema, definition.keys, definition.site);
  const { org, environments, ...settings } = parsed ?? projectSchema.parse({});
  const name = definition?.name ?? 'stepgate';
  const environment = { name: environmentName, ...own(environments, environmentName) };
  const deployed = forAws || environment.account !== undefined;
  return {
    // Locally no mail leaves the machine, so any sender will do.
    ...(!deployed && { mail: { from: 'stepgate@localhost' } }),
    ...settings,
    name,
    prefix: prefixOf(name, environmentName),
    org: org ?? name,
    environment,
    environments: [...new Set([LOCAL, ...Object.keys(environments)])],
    accounts: Object.keys(environments).filter((each) => environments[each]?.account),
    deployed,
    broken: definition !== undefined && parsed === undefined,
  };
}
