import { error } from './problem.ts';

const NEEDED = { files: 'a files connection, or an sftp connection with a standIn', rows: 'an embedded database' };

export const TEST_PROBLEMS = {
  'out-of-reach': error(
    'A test gives or expects files or rows of a connection that it cannot access.',
    (facts: { connection: string; what: keyof typeof NEEDED }) =>
      `A test cannot reach ${facts.what} in "${facts.connection}": that needs ${NEEDED[facts.what]}. Mock its actions, and expect their calls.`,
  ),
};
