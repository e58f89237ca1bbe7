import { onStack } from '#host/deployed/target.ts';
import { checkMail, checkSecrets } from '../checks/account.ts';
import { checkApi } from '../checks/api.ts';
import { type Finding, findingsText, hasFailed } from '../checks/finding.ts';
import { checkConnections, checkMachines, checkRuns, checkStack } from '../checks/stack.ts';
import type { Command } from '../command.ts';
import { buildForAccount } from '../deploy/build.ts';

export default {
  usage(usage) {
    usage.addHelpText('after', '\nIt starts no run, calls no action and sends no mail.');
  },
  async run(_args, options) {
    const build = buildForAccount(options);
    const { manifest } = build;
    const findings = await onStack(build, async ({ platform: { table } }): Promise<Finding[]> => {
      const { findings: ofStack, url } = await checkStack(manifest);
      if (hasFailed(ofStack)) return ofStack;
      const checks = [
        checkMachines(build),
        url === undefined ? [] : checkApi(manifest, url),
        checkSecrets(manifest),
        checkMail(build),
        checkConnections(manifest),
        checkRuns(table, manifest),
      ];
      return [...ofStack, ...(await Promise.all(checks)).flat()];
    });
    const json = { environment: manifest.environment.name, findings };
    return { json, text: findingsText(findings), failed: hasFailed(findings) };
  },
} satisfies Command;
