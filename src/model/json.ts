/** The data passed between steps. A number that a double cannot hold is passed as text. */
export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A value as text: a list or object becomes JSON, and null or undefined becomes empty. */
export function plainText(value: Json | undefined): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** The size that AWS counts against its limits. */
export function byteSize(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? '');
}

/** Whether its `byteSize` is at most `bytes`. Most values are far below the limit, and need not be serialised. */
export function fitsIn(value: Json, bytes: number): boolean {
  return bytesLeft(value, bytes) >= 0 || byteSize(value) <= bytes;
}

/**
 * A lower bound on the remaining budget: a character may serialise to six bytes, and a number to 25. Stops early once
 * the budget is spent.
 */
function bytesLeft(value: Json | undefined, budget: number): number {
  if (typeof value === 'string') return budget - 6 * value.length - 2;
  if (typeof value !== 'object' || value === null) return budget - 25;
  let left = budget - 2;
  for (const key of Object.keys(value)) {
    left = bytesLeft((value as JsonObject)[key], left - 6 * key.length - 4);
    if (left < 0) break;
  }
  return left;
}

/** Much deeper data overflows the stack when it is stored, which would fail the commit that other executions share. */
export const MAX_DATA_DEPTH = 1000;

export function nestsTooDeep(value: unknown, left: number = MAX_DATA_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return left === 0 || Object.values(value).some((item) => nestsTooDeep(item, left - 1));
}
