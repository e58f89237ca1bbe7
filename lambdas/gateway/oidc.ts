import { createRemoteJWKSet, decodeJwt, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import * as z from 'zod/mini';
import { messageOf } from '#model/fault.ts';
import type { Oidc } from '#model/manifest.ts';
import type { Log } from '#platform/log.ts';
import type { AuthenticatedCaller } from './login.ts';
import { refusal } from './response.ts';

export type TokenReader = (token: string) => Promise<AuthenticatedCaller | undefined>;

/** Only asymmetric algorithms: with a shared key, whoever can verify a token can forge one. */
const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA'];
const CLOCK_SKEW_SECONDS = 30;
const DISCOVERY_MS = 5000;

/** The errors that mean an invalid token. Any other error means that the issuer is unavailable. */
const BAD_TOKEN = [
  errors.JWTExpired,
  errors.JWTInvalid,
  errors.JWTClaimValidationFailed,
  errors.JWSInvalid,
  errors.JWSSignatureVerificationFailed,
  errors.JOSEAlgNotAllowed,
  errors.JOSENotSupported,
  errors.JWKSNoMatchingKey,
  errors.JWKSMultipleMatchingKeys,
];

const discoverySchema = z.object({ issuer: z.string(), jwks_uri: z.string() });

export function createTokenReader({ issuer, audience, userClaim, groupsClaim }: Oidc, log: Log): TokenReader {
  // Issuers differ on the trailing slash, and it is easily lost in copying.
  const root = issuer.replace(/\/$/, '');
  const issuers = [root, `${root}/`];
  let keys: JWTVerifyGetKey | undefined;

  async function discover(): Promise<JWTVerifyGetKey> {
    const signal = AbortSignal.timeout(DISCOVERY_MS);
    const reply = await fetch(`${root}/.well-known/openid-configuration`, { signal, redirect: 'error' });
    if (!reply.ok) throw new Error(`Its discovery document answered ${reply.status}.`);
    const found = discoverySchema.parse(await reply.json());
    if (!issuers.includes(found.issuer)) throw new Error(`It calls itself ${found.issuer}.`);
    return createRemoteJWKSet(new URL(found.jwks_uri));
  }

  async function verify(token: string): Promise<JWTPayload | undefined> {
    try {
      if (!issuers.includes(decodeJwt(token).iss ?? '')) return undefined;
      keys ??= await discover();
      const rules = { algorithms: ALGORITHMS, requiredClaims: ['exp'], clockTolerance: CLOCK_SKEW_SECONDS };
      return (await jwtVerify(token, keys, { ...rules, issuer: issuers, audience })).payload;
    } catch (error) {
      if (BAD_TOKEN.some((kind) => error instanceof kind)) return undefined;
      log.error(`The keys of the issuer ${issuer} cannot be read. ${messageOf(error)}`);
      throw refusal(503, "The token cannot be checked now: its issuer's keys are out of reach.", {
        'Retry-After': '5',
      });
    }
  }

  return async (token) => {
    const claims = await verify(token);
    const user = claims?.[userClaim];
    if (typeof user !== 'string' || user === '') return undefined;
    return { user, groups: [claims?.[groupsClaim]].flat().filter((group) => typeof group === 'string') };
  };
}
