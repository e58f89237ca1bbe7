/** Much deeper data overflows the stack when it is stored, which would fail the commit that other executions share. */
export const MAX_DATA_DEPTH = 1000;

export function nestsTooDeep(value: unknown, left: number = MAX_DATA_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return left === 0 || Object.values(value).some((item) => nestsTooDeep(item, left - 1));
}
