import { detailedError, error, warning } from './problem.ts';

export const SERVICE_PROBLEMS = {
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
