import type { Failure } from '#model/fault.ts';
import type { ExecutionId } from '#platform/machines.ts';
import type { Answer } from '../interpreter/storage.ts';
import type { Visit } from '../interpreter/visit.ts';
import type { Sql } from './sql.ts';

export function readVisits(sql: Sql, execution: number, round: string): Visit[] {
  return sql.allJson(
    'SELECT visit AS json FROM visits WHERE execution = ? AND round = ? ORDER BY seq',
    execution,
    round,
  );
}

export function readAnswer(sql: Sql, token: string): Answer | undefined {
  return sql.json('SELECT answer AS json FROM tokens WHERE token = ?', token);
}

export function readRoundFailure(sql: Sql, { name, machine }: ExecutionId): Failure | undefined {
  return sql.json('SELECT failure AS json FROM round_failures WHERE name = ? AND machine = ?', name, machine);
}
