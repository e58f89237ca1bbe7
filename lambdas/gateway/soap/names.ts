import type { Manifest, Process } from '#model/manifest.ts';

export interface SoapNames {
  /** The process's name as XML allows it. Its elements are this with `Request` and `Response`. */
  readonly operation: string;
  readonly namespace: string;
}

/** The same in every environment, so that one generated client serves them all. */
export function soapNames({ org }: Pick<Manifest, 'org'>, { name }: Process): SoapNames {
  const operation = name.replace(/[^\p{L}\d_.-]/gu, '_').replace(/^\d/, '_$&');
  return { operation, namespace: encodeURI(`urn:stepgate:${org}:${operation}`) };
}

/** Of the detail of a fault, and of the answer that a run is still running. */
export const COMMON_NAMESPACE = 'urn:stepgate';
