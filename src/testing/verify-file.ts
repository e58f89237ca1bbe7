import { text as readText } from 'node:stream/consumers';
import type { Expectations } from '#compiler/test/model.ts';
import { parseJson } from '#model/parse-json.ts';
import { matching } from '#platform/files/wildcards.ts';
import type { FileStore } from '#platform/storage.ts';
import { differenceFailure, failureAt, type TestFailure } from './failure.ts';
import { differences, isMatcher } from './match.ts';
import type { Sandbox } from './sandbox.ts';

const LISTED = 10;

export async function verifyFile(
  { connection, path, value, site }: Expectations['files'][number],
  sandbox: Sandbox,
): Promise<TestFailure[]> {
  const store = sandbox.files(connection);
  const isWildcard = /[*?]/.test(path);
  const found = isWildcard ? await pathsOf(store, path) : (await store.stat(path)) ? [path] : [];
  const name = `${connection}/${path}`;

  const isAbsent = value === null || value === false;
  if (isAbsent && !isWildcard) return found.length === 0 ? [] : [failureAt(site, `${name} should not be there.`)];
  if (isWildcard && (isAbsent || typeof value === 'number')) {
    const count = Number(value);
    const message = `${name} should match ${count} files, and matches ${listed(found)}.`;
    return count === found.length ? [] : [failureAt(site, message)];
  }
  if (found.length === 0) {
    return [failureAt(site, `There is no ${name}. ${connection} holds ${listed(await pathsOf(store, '**'))}.`)];
  }
  if (value === true) return [];

  const failures: TestFailure[] = [];
  for (const each of found) {
    const content = await readText(await store.read(each));
    // A block of YAML cannot hold a carriage return.
    const actual = JSON.stringify(value).includes('\\r') ? content : content.replaceAll('\r\n', '\n');
    const isJson = typeof value === 'object' && /\.json$/i.test(each) && !isMatcher(value);
    const differing = differences(value, isJson ? parseJson(actual) : actual);
    failures.push(...differing.map((difference) => differenceFailure(difference, `${connection}/${each}`, site)));
  }
  return failures;
}

async function pathsOf(store: FileStore, wildcard: string): Promise<string[]> {
  const paths: string[] = [];
  for await (const { path } of matching(store, '', wildcard)) paths.push(path);
  return paths.sort();
}

function listed(paths: readonly string[]): string {
  if (paths.length === 0) return 'none';
  return `${paths.length}: ${paths.slice(0, LISTED).join(', ')}${paths.length > LISTED ? ', …' : ''}`;
}
