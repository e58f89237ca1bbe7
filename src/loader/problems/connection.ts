import { detailedError, error, warning } from './problem.ts';

export const CONNECTION_PROBLEMS = {
  'not-deployable': error(
    'A connection of a deployed environment is embedded or points at the machine itself.',
    (facts: { connection: string; environment: string; because: string }) =>
      `The connection "${facts.connection}" ${facts.because}, which cannot work on AWS. Give it its real address under "environments: { ${facts.environment}: … }".`,
  ),
  'invalid-certificate': detailedError('A certificate file holds no certificate in PEM format.'),
  'no-network': error(
    'A private connection is built for an environment that has no `network`.',
    (facts: { connection: string; environment: string }) =>
      `The connection "${facts.connection}" is private, so the environment "${facts.environment}" needs a "network" with its vpc and subnets.`,
  ),
  'written-secret': error(
    'A credential is written out in a definition.',
    (facts: { name: string }) => `Keep "${facts.name}" out of the file: write { secret: some/name }.`,
  ),
  'invalid-request': detailedError(
    "The keys of an action's request do not go together, or its path or body is malformed.",
  ),
  'unfinished-service': warning(
    'An action has a `todo`, or a connection has no real `baseUrl` yet.',
    (facts: { reason: string }) => `Calls fail until this is done: ${facts.reason}`,
  ),
  'invalid-paging': detailedError('`paginate` does not say how to ask for the next page.'),
};
