import type { Environment } from '#model/manifest.ts';

const CONSOLES: Readonly<Record<string, string>> = {
  'aws-cn': 'console.amazonaws.cn',
  'aws-us-gov': 'console.amazonaws-us-gov.com',
};

/** The part of a machine's ARN before its name. */
export function machineArnPrefix({ account, region = '' }: Environment): string {
  const partition = region.startsWith('cn-') ? 'aws-cn' : region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
  return `arn:${partition}:states:${region}:${account}:stateMachine:`;
}

/** The page of a machine or of a Standard execution in the AWS console. */
export function consoleUrl(arn: string): string {
  const [, partition = '', , region = '', , type] = arn.split(':');
  const home = `https://${CONSOLES[partition] ?? `${region}.console.aws.amazon.com`}/states/home?region=${region}`;
  return `${home}#/${type === 'execution' ? 'v2/executions/details' : 'statemachines/view'}/${arn}`;
}
