import { z } from 'zod';
import { defineCall } from '../call.ts';
import { type Entry, entriesOf, type PlacedProblem, problemsOf } from '../outline.ts';

export interface Overview {
  readonly name: string;
  readonly environment: string;
  /** The environment is on AWS. */
  readonly deployed: boolean;
  readonly folder: string;
  /** Where the gateway answers. */
  readonly url: string;
  readonly definitions: readonly Entry[];
  readonly problems: readonly PlacedProblem[];
}

export const overview = defineCall(z.object({}), (_, { compilation, options, url }): Overview => {
  const compiled = compilation();
  return {
    name: compiled.project.name,
    environment: compiled.project.environment.name,
    deployed: compiled.project.deployed,
    folder: options.project,
    url,
    definitions: entriesOf(compiled, options.project),
    problems: problemsOf(compiled, options.project),
  };
});
