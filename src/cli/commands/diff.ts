import { inAccount } from '#host/deployed/account.ts';
import type { Command } from '../command.ts';
import { buildForAccount } from '../deploy/build.ts';
import { diffStacks } from '../deploy/cdk.ts';

export default {
  usage(usage) {
    usage.addHelpText(
      'after',
      '\nWithout --env it takes the only environment that has an account. It changes nothing.',
    );
  },
  async run(_args, options) {
    const build = buildForAccount(options);
    const { environment } = build.manifest;
    const diff = await inAccount(environment, () => diffStacks(build));
    return { json: { environment: environment.name, diff }, text: diff };
  },
} satisfies Command;
