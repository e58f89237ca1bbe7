import { z } from 'zod';
import { secretRef, textOrSecret } from '#loader/schemas.ts';
import { resolveSynonyms } from '#loader/synonyms.ts';
import { isObject } from '#model/json.ts';
import type { Auth, ClientCertificate } from '#model/service.ts';
import { headerName } from './connector/schema.ts';

export const httpUrl = z
  .string()
  .trim()
  .refine((text) => /^https?:\/\/[^\s{}#]+$/i.test(text) && URL.canParse(text), {
    error: 'Write a whole address with no {fields}, such as https://api.example.com/v2.',
    abort: true,
  })
  .refine((text) => !new URL(text).username && !new URL(text).password, 'Move the login from the address to "auth".');

const basic = z.strictObject({
  type: z.literal('basic').describe('A user and a password.'),
  user: textOrSecret.describe("The user's name."),
  password: secretRef.optional().describe('The password. Default: none, as for a key that is given as the user.'),
});

const bearer = z.strictObject({
  type: z.literal('bearer').describe('A token that does not change.'),
  token: secretRef.describe('The token, without the word Bearer.'),
});

const apiKey = z
  .strictObject({
    type: z.literal('apiKey').describe('A key in a header or in the query.'),
    key: secretRef.describe('The key.'),
    header: headerName.optional().describe('The header that takes it. Default: X-API-Key.'),
    query: z.string().optional().describe('The query parameter that takes it, in place of a header.'),
    prefix: z.string().optional().describe('A word that goes before the key, such as Token.'),
  })
  .refine(({ header, query }) => !(header && query), 'The key goes in a "header" or in the "query", not in both.');

const oauth2 = z.strictObject({
  type: z.literal('oauth2').describe('OAuth 2 client credentials. Tokens are fetched and renewed.'),
  tokenUrl: httpUrl.describe('Where tokens are issued.'),
  clientId: textOrSecret.describe("The client's id."),
  clientSecret: secretRef.describe("The client's secret."),
  scope: z
    .union([z.string(), z.array(z.string()).transform((scopes) => scopes.join(' '))])
    .optional()
    .describe('The scopes to ask for.'),
  params: z
    .record(z.string(), textOrSecret)
    .optional()
    .describe('More values for the token request, such as audience.'),
  credentialsIn: z
    .enum(['header', 'body'])
    .default('header')
    .describe('Where the token server wants the id and secret.'),
});

/** Also accepts OpenAPI's keys for an API key: `name` and `in`. */
function withSynonyms(written: unknown): unknown {
  if (!isObject(written) || written.type !== 'apiKey')
    return resolveSynonyms(written, { username: 'user', scopes: 'scope' });
  const { in: place = 'header', ...keys } = written;
  const isPlaced = (place === 'header' || place === 'query') && 'name' in keys;
  return isPlaced ? resolveSynonyms(keys, { name: place, value: 'key' }) : resolveSynonyms(written, { value: 'key' });
}

export const authSchema: z.ZodType<Auth> = z.preprocess(
  withSynonyms,
  z.discriminatedUnion('type', [basic, bearer, apiKey, oauth2]),
);

const passphrase = secretRef.optional().describe('What the key or the file is encrypted with.');

export const clientCertificateSchema: z.ZodType<ClientCertificate> = z.union([
  z.strictObject({
    certificate: secretRef.describe('The certificate in PEM form, followed by any intermediate ones.'),
    key: secretRef.optional().describe('Its private key in PEM form. Default: the key in "certificate".'),
    passphrase,
  }),
  z.strictObject({ pkcs12: secretRef.describe('A .p12 or .pfx file, in Base64.'), passphrase }),
]);
