import { mapValues } from './collections.ts';
import type { ConnectionSpec } from './connection.ts';
import { type Field, type Fields, objectOf } from './fields.ts';
import type { Portable } from './formula.ts';
import type { Json, JsonObject } from './json.ts';
import type { HttpProxy, SecretRef } from './manifest.ts';

/** The host of a `baseUrl` that is still to be filled in. No request is sent to it. */
export const UNKNOWN_HOST = 'todo.invalid';

export interface ServiceSpec extends ConnectionSpec {
  readonly baseUrl: string;
  /** Additional origins that an action's `url` may point to. */
  readonly origins?: readonly string[];
  readonly auth?: Auth;
  /** PEM certificates that are trusted besides the public authorities. */
  readonly ca?: string;
  readonly clientCertificate?: ClientCertificate;
  /** The environment's proxy. */
  readonly proxy?: HttpProxy;
  /** Sent with every request. Names are in lower case. */
  readonly headers: Readonly<Record<string, string | SecretRef>>;
  /** `$connection` in the actions' formulas. */
  readonly parameters: Readonly<Record<string, Json | SecretRef>>;
  /** The parameters that are declared `secret`. Like API keys, they are redacted from responses. */
  readonly credentials?: readonly string[];
  readonly actions: Readonly<Record<string, ServiceAction>>;
  /** The stub module. Its digest makes an edit of the file change the build. Never set when deployed. */
  readonly standIn?: { readonly file: string; readonly digest: string };
}

/** Without a `key`, the PEM text holds that too. A PKCS#12 file is in Base64. */
export type ClientCertificate = { readonly passphrase?: SecretRef } & (
  | { readonly certificate: SecretRef; readonly key?: SecretRef }
  | { readonly pkcs12: SecretRef }
);

export type Auth =
  | { readonly type: 'basic'; readonly user: string | SecretRef; readonly password?: SecretRef }
  | { readonly type: 'bearer'; readonly token: SecretRef }
  | {
      readonly type: 'apiKey';
      readonly key: SecretRef;
      readonly header?: string;
      readonly query?: string;
      readonly prefix?: string;
    }
  | OAuth2;

export interface OAuth2 {
  readonly type: 'oauth2';
  readonly tokenUrl: string;
  readonly clientId: string | SecretRef;
  readonly clientSecret: SecretRef;
  readonly scope?: string;
  readonly params?: Readonly<Record<string, string | SecretRef>>;
  readonly credentialsIn: 'header' | 'body';
}

export interface ServiceAction {
  readonly description?: string;
  /** Why it cannot be called yet. */
  readonly todo?: string;
  /** It is sent without the connection's `auth`. */
  readonly anonymous?: boolean;
  /** HTTP statuses that do not raise a fault, besides those that the caller accepts. */
  readonly accept?: readonly string[];
  readonly input: Fields;
  /** The connection's parameters that it reads. The secrets of the others need no value. */
  readonly parameters: readonly string[];
  /** The inputs' sample values, for `test-connection`. */
  readonly testWith: JsonObject;
  readonly request: ServiceRequest;
  readonly soap?: Soap;
  readonly response: ServiceResponse;
  readonly paging?: Paging;
  readonly output: Readonly<Record<string, ActionOutput>>;
  readonly writes: boolean;
  readonly repeatable: boolean;
  readonly timeoutSeconds: number;
}

/** A formula, or a map or list that holds some, with what is known of its type. */
export interface ServiceFormula {
  readonly value: Portable;
  readonly type: Field;
}

/** Literal text interleaved with formulas, whose values are escaped for their context. */
export type RequestTemplate = readonly (string | ServiceFormula)[];

export interface ServiceRequest {
  readonly method: string;
  /** A formula gives the whole path, with its slashes. */
  readonly path: RequestTemplate | ServiceFormula;
  /** In place of `path`: text that is already written as a URL. */
  readonly url?: RequestTemplate;
  readonly query?: ServiceFormula;
  readonly headers?: ServiceFormula;
  readonly body?: ServiceBody;
}

export type BodySyntax = 'json' | 'xml' | 'form' | 'text';

/** Text that is labelled as JSON, XML or a form has its fields escaped as such. */
export function syntaxOf(contentType: string): BodySyntax {
  const found = /json|xml|html|form-urlencoded/i.exec(contentType)?.[0].toLowerCase() ?? 'text';
  return found === 'form-urlencoded' ? 'form' : found === 'html' ? 'xml' : (found as BodySyntax);
}

export type Nulls = 'send' | 'omit' | 'omit-empty';

export type TextBody =
  | { readonly kind: 'value'; readonly syntax: BodySyntax; readonly value: ServiceFormula; readonly nulls?: Nulls }
  | { readonly kind: 'template'; readonly syntax: BodySyntax; readonly template: RequestTemplate };

export type ServiceBody =
  | TextBody
  | { readonly kind: 'bytes'; readonly base64: ServiceFormula }
  | { readonly kind: 'multipart'; readonly parts: readonly MultipartPart[] };

export interface MultipartPart {
  readonly name: string;
  /** The part's content; or, with `connection`, the path of its file. */
  readonly value: ServiceFormula;
  readonly connection?: string;
  readonly filename?: ServiceFormula;
  readonly contentType?: string;
}

export interface Soap {
  readonly version: '1.1' | '1.2';
  readonly action: string;
  readonly header?: TextBody;
}

export type ReplyFormat = 'json' | 'xml' | 'text' | 'base64';

export interface ServiceResponse {
  /** Absent where the reply's content type decides. */
  readonly format?: ReplyFormat;
  /** The shape of `$response.body`, by which XML is read. */
  readonly body?: Field;
  /** Formulas read members of the body, so a response that is neither JSON nor XML is a fault. */
  readonly structured: boolean;
  /** Which of `$response.body` and `$response.text` formulas read. An unread one is not decoded, so cannot fail. */
  readonly reads: readonly ('body' | 'text')[];
}

export interface ActionOutput {
  readonly value: ServiceFormula;
  /** The type that the value is converted to, where one is declared. */
  readonly field?: Field;
}

/** What an action gives its caller. */
export function outputType({ output }: Pick<ServiceAction, 'output'>): Field {
  return objectOf(mapValues(output, ({ field, value }) => field ?? value.type));
}

export interface Paging {
  /** The keys that lead from the body to a page's items, or a formula for them. */
  readonly items: readonly string[] | ServiceFormula;
  readonly item: Field;
  /** Whether items are converted to `item`. Otherwise `item` is only their inferred type. */
  readonly typed: boolean;
  readonly next:
    | { readonly by: 'link' }
    | { readonly by: 'page' | 'offset'; readonly start: number }
    | { readonly by: 'cursor' | 'url'; readonly value: ServiceFormula };
  /** The query parameter that takes the cursor, page or offset. Without it, the request reads `$page` itself. */
  readonly param?: string;
  /** False on the last page. */
  readonly more?: ServiceFormula;
  readonly maxPages: number;
}
