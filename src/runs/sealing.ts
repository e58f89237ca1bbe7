import { createCipheriv, createDecipheriv, createHmac, hkdfSync } from 'node:crypto';
import { FaultError } from '#model/fault.ts';
import { ANY, type Field, type Fields, objectOf } from '#model/fields.ts';
import { requireInput } from '#model/input.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { matchName, own } from '#model/names.ts';
import type { StepPayload } from '#model/payloads.ts';
import { holdsSealed, holdsSecret, isSecretValue, mapScalars, SEALED } from '#model/secret-fields.ts';
import { SEALING_KEY } from '#model/secrets.ts';
import type { Journal } from '#platform/journal.ts';
import type { Secrets } from '#platform/secrets.ts';
import { Redactor } from './redactor.ts';

/** The first byte of a sealed value. Runs and kept state hold such values, so this is a stored format. */
const FORMAT = 1;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** A secret is padded to a multiple of this, which hides the length of a password. */
const BLOCK_BYTES = 32;

/** `declared` tells a field that says `secret: true` from one that is only named like a secret, and may be data. */
type Content = readonly [value: string | number, declared: boolean];

interface Keys {
  readonly cipher: Buffer;
  readonly nonce: Buffer;
}

/**
 * Seals (encrypts) and opens (decrypts) the secrets of one invocation. The environment's key is read only if needed.
 */
export class Sealer {
  readonly redactor = new Redactor();
  private readonly opened = new Map<string, boolean>();
  private derived: Keys | undefined;

  constructor(private readonly secrets: Secrets) {}

  async open<Value extends Json>(value: Value): Promise<Value> {
    if (!holdsSealed(value)) return value;
    const keys = await this.keys();
    const open = (sealed: string): string | number => {
      const [secret, declared] = decrypt(sealed, keys);
      this.opened.set(String(secret), declared || this.opened.get(String(secret)) === true);
      if (declared) this.redactor.addCredential(String(secret));
      else this.redactor.addSetting(String(secret));
      return secret;
    };
    return mapScalars(value, ANY, (each) => {
      if (typeof each === 'number') return each;
      const [whole, sealed = ''] = each.matchAll(SEALED).next().value ?? [];
      return whole === each ? open(sealed) : each.replace(SEALED, (_, part: string) => String(open(part)));
    });
  }

  /** Seals what `field` marks as secret, and is not sealed yet. */
  async seal<Value extends Json>(value: Value, field: Field): Promise<Value> {
    if (!holdsSecret(field)) return value;
    const keys = await this.keys();
    const known = [...this.opened, ...declaredIn(value, field).map((each) => [each, true] as const)];
    return mapScalars(value, field, (each, secret) => {
      if (!secret || holdsSealed(each)) return each;
      const inside = known.filter(([secret]) => String(each).includes(secret));
      if (!isSecretValue(each, secret) && inside.length === 0) return each;
      return encrypt([each, secret === true || inside.some(([, declared]) => declared)], keys);
    });
  }

  /** The journal, with each text of a note sealed if it holds a secret that has been opened, as a file's path may. */
  sealNotes(journal: Journal): Journal {
    const { derived: keys, opened, redactor } = this;
    if (!keys || opened.size === 0) return journal;
    const mapTexts = <Note>(note: Note, change: (text: string) => string): Note =>
      mapScalars(note as Json, ANY, (each) => (typeof each === 'string' ? change(each) : each)) as Note;
    const seal = (text: string): string =>
      [...opened.keys()].some((secret) => text.includes(secret)) ? encrypt([text, true], keys) : text;
    const open = (text: string): string => text.replace(SEALED, (_, sealed: string) => `${decrypt(sealed, keys)[0]}`);
    const sealing: Partial<Journal> = {
      read: <Note>(name: string) => mapTexts(journal.read<Note>(name), open),
      write: (name, note, doubt) => journal.write(name, mapTexts(note, seal), doubt && redactor.hide(doubt)),
      decide: (doubt) => journal.decide(redactor.hide(doubt)),
      changedNothing: () => journal.changedNothing(),
    };
    return Object.assign(Object.create(journal), sealing);
  }

  /** Validates input from another run against the fields of `owner`, and seals it as they require. */
  async refit(
    { name, input }: { readonly name: string; readonly input: Fields },
    given: JsonObject,
  ): Promise<JsonObject> {
    try {
      return await this.seal(requireInput(name, input, await this.open(given)), objectOf(input));
    } catch (error) {
      throw this.redactor.error(error);
    }
  }

  /** Runs `work` on the decrypted payload. Its result is sealed as `gives` says, and its fault is redacted. */
  async unsealed<Payload, Result>(
    payload: Payload,
    gives: Field,
    work: (payload: Payload) => Promise<Result>,
  ): Promise<Result> {
    // Load the key first, so that no work is done whose result could not be sealed.
    if (holdsSecret(gives)) await this.keys();
    try {
      const result = await work((await this.open(payload as Json)) as Payload);
      return (await this.seal(result as Json, gives)) as Result;
    } catch (error) {
      throw this.redactor.error(error);
    }
  }

  private async keys(): Promise<Keys> {
    if (this.derived) return this.derived;
    const key = Buffer.from(hkdfSync('sha256', await this.secrets.read(SEALING_KEY), '', 'stepgate sealing', 64));
    this.derived = { cipher: key.subarray(0, 32), nonce: key.subarray(32) };
    return this.derived;
  }
}

/** The outputs that are declared secret, which other outputs may repeat. */
function declaredIn(value: Json, { fields = {} }: Field): string[] {
  return Object.entries(isObject(value) ? value : {}).flatMap(([name, member]) =>
    typeof member === 'string' && member !== '' && own(fields, name)?.secret === true ? [member] : [],
  );
}

export interface Sealing {
  readonly redactor: Redactor;
  /** A result as it may be stored. */
  readonly seal: (result: Json) => Promise<Json>;
  readonly sealNotes: Sealer['sealNotes'];
}

/** A step's work, which sees secrets in clear while its machine and its journal see them only sealed. */
export function withSealing<Payload extends StepPayload, Attempt extends object>(
  { secrets }: { readonly secrets: Secrets },
  work: (payload: Payload, attempt: Attempt & Sealing) => Promise<unknown>,
): (payload: Payload, attempt: Attempt) => Promise<Json> {
  return (payload, attempt) => {
    const sealer = new Sealer(secrets);
    const { redactor } = sealer;
    const gives = payload.seal ?? ANY;
    const seal = async (result: Json): Promise<Json> => redactor.hideCredentials(await sealer.seal(result, gives));
    const sealNotes = (journal: Journal): Journal => sealer.sealNotes(journal);
    return sealer.unsealed(payload, gives, async (clear) => {
      const result = await work(clear, Object.assign({ redactor, seal, sealNotes }, attempt));
      return seal((result ?? null) as Json);
    });
  };
}

/** Reseals for `field` a value that was sealed for other fields, such as those of an earlier deploy. */
export async function resealed<Value extends Json>(secrets: Secrets, value: Value, field: Field = ANY): Promise<Value> {
  const sealer = new Sealer(secrets);
  return sealer.seal(await sealer.open(value), field);
}

/** Like `resealed`, for a run's input. Undeclared members are dropped, since nothing would mark them as secret. */
export function resealedInput(secrets: Secrets, input: JsonObject, fields: Fields): Promise<JsonObject> {
  const type = objectOf(fields);
  return resealed(secrets, declaredPart(input, type) as JsonObject, type);
}

function declaredPart(value: Json, field: Field): Json {
  if (Array.isArray(value)) return value.map((item) => declaredPart(item, field.of ?? ANY));
  const { fields } = field.of ?? field;
  if (!isObject(value) || !fields) return value;
  const members = Object.entries(value).flatMap(([written, member]) => {
    const name = matchName(written, Object.keys(fields));
    return name === undefined ? [] : [[name, declaredPart(member, fields[name] ?? ANY)]];
  });
  return Object.fromEntries(members);
}

/** Seals a caller's input. An already sealed value is refused: a step would decrypt it for whoever had copied it. */
export async function sealGiven(secrets: Secrets, fields: Fields, given: JsonObject): Promise<JsonObject> {
  if (holdsSealed(given))
    throw new FaultError('Input.Invalid', 'The input holds a sealed secret. Send the value itself.');
  return Object.values(fields).some(holdsSecret) ? new Sealer(secrets).seal(given, objectOf(fields)) : given;
}

/** AES-256-GCM. The nonce is a MAC of the content, so that a repeated request or message has the same ciphertext. */
function encrypt(content: Content, keys: Keys): string {
  const json = Buffer.from(JSON.stringify(content));
  const padded = Buffer.alloc(Math.ceil(json.length / BLOCK_BYTES) * BLOCK_BYTES, ' ');
  json.copy(padded);
  const nonce = createHmac('sha256', keys.nonce).update(padded).digest().subarray(0, NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', keys.cipher, nonce);
  const encrypted = Buffer.concat([cipher.update(padded), cipher.final()]);
  return `[secret:${Buffer.concat([Buffer.of(FORMAT), nonce, encrypted, cipher.getAuthTag()]).toString('base64url')}]`;
}

function decrypt(sealed: string, keys: Keys): Content {
  const bytes = Buffer.from(sealed, 'base64url');
  try {
    const decipher = createDecipheriv('aes-256-gcm', keys.cipher, bytes.subarray(1, 1 + NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return JSON.parse(
      `${Buffer.concat([decipher.update(bytes.subarray(1 + NONCE_BYTES, -TAG_BYTES)), decipher.final()])}`,
    );
  } catch {
    const reason = `A secret field was sealed with another key than this environment's ${SEALING_KEY.secret}. Restore that key, or start a new run and reset the kept state.`;
    throw new FaultError('Secret.Missing', reason);
  }
}
