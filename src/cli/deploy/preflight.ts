import { CommandError } from '#model/command.ts';
import type { Build } from '#model/manifest.ts';
import { checkBootstrap, checkMail, checkSecrets } from '../checks/account.ts';
import { findingsText, hasFailed } from '../checks/finding.ts';
import { checkNeighbours } from '../checks/neighbours.ts';

/** Refuses, with all the reasons at once, an account in which the deploy or its first runs would fail. It only reads. */
export async function requireReady(build: Build): Promise<void> {
  const { manifest } = build;
  const looks = [
    checkBootstrap(manifest.environment),
    checkNeighbours(manifest),
    checkSecrets(manifest),
    checkMail(build),
  ];
  const findings = (await Promise.all(looks)).flat().filter(({ status }) => status !== 'ok');
  if (hasFailed(findings)) {
    const error = `${manifest.environment.name} is not ready, and nothing was changed. To deploy all the same, add --skip-checks.`;
    throw new CommandError(`${findingsText(findings)}\n\n${error}`, 1, { error, findings });
  }
  if (findings.length > 0) console.error(`${findingsText(findings)}\n`);
}
