import { columns } from '#host/terminal.ts';

/** The result of one check of an account. A warning does not stop the command. */
export interface Finding {
  readonly check: string;
  readonly status: 'ok' | 'warning' | 'failed';
  readonly message: string;
}

export type CheckVerdict = Omit<Finding, 'check'>;

export const ok = (message: string): CheckVerdict => ({ status: 'ok', message });
export const warning = (message: string): CheckVerdict => ({ status: 'warning', message });
export const failed = (message: string): CheckVerdict => ({ status: 'failed', message });

/**
 * Runs one check. Access denied is only a warning, since a role that may deploy need not be allowed to read SES. Any
 * other error fails this check alone.
 */
export async function runCheck(
  check: string,
  work: () => Promise<CheckVerdict | readonly CheckVerdict[]>,
): Promise<Finding[]> {
  const verdicts = await work().catch(({ name, message, cause }: Error) => {
    if (/^(AccessDenied|UnauthorizedOperation|AuthorizationError)/.test(name))
      return warning(`Not checked. ${message}`);
    return failed(cause instanceof Error ? `${message}: ${cause.message}` : message || name);
  });
  return [verdicts].flat().map((verdict) => ({ check, ...verdict }));
}

export function hasFailed(findings: readonly Finding[]): boolean {
  return findings.some(({ status }) => status === 'failed');
}

export function findingsText(findings: readonly Finding[]): string {
  return columns(findings.map(({ status, check, message }) => [status, check, message]));
}
