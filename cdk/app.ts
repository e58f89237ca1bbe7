// The app that cdk.json names. `-c env=NAME` and `-c project=DIR` stand for the command line's --env and --project.
import { App } from 'aws-cdk-lib';
import { DefinitionErrors, Stepgate } from './index.ts';
import { AmbiguousTarget } from './target.ts';

const app = new App();
try {
  const dir = app.node.tryGetContext('project') ?? 'definitions';
  new Stepgate(app, 'Stepgate', { dir, environment: app.node.tryGetContext('env') });
} catch (error) {
  if (!(error instanceof DefinitionErrors || error instanceof AmbiguousTarget)) throw error;
  console.error(error.message);
  process.exit(1);
}
