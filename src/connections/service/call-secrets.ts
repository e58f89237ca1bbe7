import { FaultError } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import type { SecretRef } from '#model/manifest.ts';
import { isSecretRef } from '#model/secrets.ts';
import type { Secrets } from '#platform/secrets.ts';
import { Redactor } from '#runs/redactor.ts';

/** Reads the secrets that one call sends, so that its redactor can remove them from whatever the server sends back. */
export class CallSecrets {
  constructor(
    private readonly secrets: Secrets,
    readonly redactor = new Redactor(),
  ) {}

  /** A setting, such as a user or an account, which a reply may legitimately contain. */
  async setting<Written extends Json>(value: Written | SecretRef): Promise<Written | string> {
    if (!isSecretRef(value)) return value;
    const secret = await this.secrets.read(value);
    this.redactor.addSetting(secret);
    return secret;
  }

  /** A password, key or token. `label` is the header or parameter that it is sent as. */
  async credential(value: string | SecretRef, label?: string): Promise<string> {
    const secret = typeof value === 'string' ? value : await this.secrets.read(value);
    this.redactor.addCredential(secret, label);
    return secret;
  }

  /** The fault, prefixed with `where` it happened, and with secrets redacted. */
  fault(where: string, error: unknown): unknown {
    const redacted = this.redactor.error(error);
    if (!(redacted instanceof FaultError)) return redacted;
    return FaultError.of({ ...redacted.fault, reason: `${where}: ${redacted.fault.reason}` });
  }
}
