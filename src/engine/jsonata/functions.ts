import { createHash, randomUUID } from 'node:crypto';
import type jsonata from 'jsonata';
import type { Clock } from '../clock.ts';
import { MAX_ARRAY_LENGTH } from './meter.ts';

type Added = readonly [implementation: (this: jsonata.Focus, ...args: never[]) => unknown, signature: string];

const HASHES = ['MD5', 'SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'];

/** The functions that AWS adds to JSONata or changes, and those that must tell the engine's time. */
export function awsFunctions(clock: Clock): ReadonlyMap<string, Added> {
  function now(this: jsonata.Focus, picture?: string, zone?: string): string {
    return this.environment.lookup('fromMillis').implementation(clock.now(), picture, zone);
  }
  return new Map<string, Added>([
    ['partition', [partition, '<an:a>']],
    ['range', [range, '<nnn?:a>']],
    ['hash', [hash, '<ss:s>']],
    ['random', [random, '<n?:n>']],
    ['uuid', [() => randomUUID(), '<:s>']],
    ['parse', [(text?: string) => (text === undefined ? undefined : JSON.parse(text)), '<s:j>']],
    ['now', [now, '<s?s?:s>']],
    ['millis', [() => clock.now(), '<:n>']],
  ]);
}

function partition(items?: unknown[], size?: number): unknown[][] | undefined {
  if (items === undefined || size === undefined) return undefined;
  const length = Math.trunc(size);
  if (length < 1) throw new Error('The size of a partition must be at least 1.');
  return Array.from({ length: Math.ceil(items.length / length) }, (_, index) =>
    items.slice(index * length, (index + 1) * length),
  );
}

/** A sequence, so that a range of one number is that number. */
function range(from?: number, to?: number, by: number = 1): number[] | undefined {
  if (from === undefined || to === undefined) return undefined;
  const [first, step] = [Math.trunc(from), Math.trunc(by)];
  if (step === 0) throw new Error('The step of a range cannot be 0.');
  const length = Math.floor((Math.trunc(to) - first) / step) + 1;
  if (length > MAX_ARRAY_LENGTH) throw new Error('Expression evaluation memory limit exceeded.');
  const numbers = Array.from({ length }, (_, index) => first + index * step);
  return Object.assign(numbers, { sequence: true });
}

function hash(text?: string, algorithm: string = ''): string | undefined {
  if (!HASHES.includes(algorithm)) throw new Error(`The hash algorithm must be one of ${HASHES.join(', ')}.`);
  return text === undefined ? undefined : createHash(algorithm.replace('-', '')).update(text).digest('hex');
}

/** One seed always gives the same number, though not the one that it gives on AWS. */
function random(seed?: number): number {
  if (seed === undefined) return Math.random();
  return createHash('sha256').update(String(seed)).digest().readUIntBE(0, 6) / 2 ** 48;
}
