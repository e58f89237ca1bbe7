// The entry of the CodeBuild job.
import { FaultError } from '#model/fault.ts';
import { JOB_VARIABLE } from '#model/plan.ts';
import { awsTaskPlatform } from './aws-platform.ts';
import { runEncodedJob } from './job.ts';

const stop = new AbortController();
process.once('SIGTERM', () => stop.abort(new FaultError('Run.Stopped', 'The job was stopped.')));
await runEncodedJob(awsTaskPlatform(), process.env[JOB_VARIABLE] ?? '', stop.signal);
// Cached connections would otherwise keep the job's process alive.
process.exit(0);
