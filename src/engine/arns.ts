import type { Mode } from '#model/asl.ts';
import type { ExecutionId } from '#platform/machines.ts';

export const REGION = 'local';
export const ACCOUNT = '000000000000';

const PREFIX = `arn:aws:states:${REGION}:${ACCOUNT}`;

export function machineArn(machine: string): string {
  return `${PREFIX}:stateMachine:${machine}`;
}

export function executionArn({ machine, name }: ExecutionId, mode: Mode): string {
  return `${PREFIX}:${mode === 'EXPRESS' ? 'express' : 'execution'}:${machine}:${name}`;
}

export function mapRunArn(machine: string, id: string): string {
  return `${PREFIX}:mapRun:${machine}:${id}`;
}
