import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { CommandError } from '#model/command.ts';
import type { Build } from '#model/manifest.ts';
import { machineArnPrefix } from '#platform/aws/console.ts';
import { awsLog } from '#platform/aws/log.ts';
import { awsMachines } from '#platform/aws/machines.ts';
import { awsSecrets } from '#platform/aws/secrets.ts';
import { awsStorage } from '#platform/aws/storage.ts';
import { awsTable } from '#platform/aws/table.ts';
import { onFailureOf } from '#runs/on-failure.ts';
import { runKey } from '#runs/record.ts';
import type { Run, RunPlatform } from '#runs/run.ts';
import { deployedNames } from '../deployed-names.ts';
import type { RunTarget } from '../runs/target.ts';
import { inAccount } from './account.ts';

/** The command does not wait longer than this for `onFailure` steps. */
const ON_FAILURE_MS = 300_000;

const NOT_DEPLOYED = ['ResourceNotFoundException', 'StateMachineDoesNotExist'];

/** Does `work` on the deployed stack, with the user's own credentials. */
export function onStack<Result>(build: Build, work: (target: RunTarget) => Promise<Result>): Promise<Result> {
  const { manifest } = build;
  const { name, region } = manifest.environment;
  const { table, bucket } = deployedNames(manifest);
  const platform: RunPlatform = {
    manifest,
    table: awsTable(table, new DynamoDBClient({ region })),
    machines: awsMachines(machineArnPrefix(manifest.environment), { region }),
    storage: awsStorage(bucket, new S3Client({ region })),
    secrets: awsSecrets(manifest),
    log: awsLog(process.stderr),
  };

  async function aftermath(run: Run): Promise<void> {
    if (!onFailureOf(platform, run)) return;
    const isOver = ({ onFailure, resumes }: Run): boolean => onFailure !== undefined || resumes > run.resumes;
    await platform.table.watch(runKey(run.runId), isOver, ON_FAILURE_MS);
  }

  return inAccount(manifest.environment, () =>
    work({ build, platform, aftermath }).catch((error: Error) => {
      if (!NOT_DEPLOYED.includes(error.name)) throw error;
      throw new CommandError(`AWS says: ${error.message}\nHas it been deployed? stepgate deploy --env ${name}`);
    }),
  );
}
