import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Compilation } from '#compiler/compile.ts';
import { diskFiles, type ProjectFileSystem } from '#loader/project-files.ts';
import type { Options } from '#model/command.ts';
import type { Build } from '#model/manifest.ts';
import { mappingsOf } from '#model/plan.ts';
import { replaceFile } from './replace-file.ts';

/** One file system access of the compiler, with a digest of its result. */
type FileAccess = readonly [method: keyof ProjectFileSystem, path: string, answer: string];

interface BuildCache {
  readonly compiler: string;
  readonly accesses: readonly FileAccess[];
  readonly build: Build;
}

/**
 * The project's build. Loading and running the compiler is most of a short command, so the local build is cached in the
 * data folder, and reused while the compiler and every file that it read are unchanged.
 * With `lenient`, local definitions that have errors give the build of an empty project.
 */
export async function currentBuild(options: Options & { readonly lenient?: boolean }): Promise<Build> {
  const { project, data, env, lenient } = options;
  const file = path.join(data, 'build.json');
  // This chunk's name contains a hash of all that it can import. A build's paths are relative to the working folder.
  const compiler = [import.meta.url, process.version, process.cwd(), project].join('\n');
  const kept = env === undefined ? readCache(file, compiler) : undefined;
  if (kept) return kept;

  const { buildOf, compileProject, emptyProject } = await import('./project.ts');
  const accesses: FileAccess[] = [];
  const compilation = compileProject(options, recordingHost(accesses));
  const isLocal =
    env === undefined || (compilation.project.environments.includes(env) && !compilation.project.deployed);
  if (!compilation.build && lenient && isLocal) return buildOf(emptyProject(options, compilation));
  if (env !== undefined) return buildOf(compilation);
  const build = buildOf(compilation);
  if (followsFromHost(compilation, build)) keep(file, { compiler, accesses, build });
  return build;
}

/** A step may read files by itself, such as a script's imports, and a JDK that is missing may be installed. */
function followsFromHost({ problems }: Compilation, { plans }: Build): boolean {
  const steps = Object.values(plans)
    .flatMap(mappingsOf)
    .flatMap((mapping) => mapping.steps);
  return !steps.some(({ untrackedFiles }) => untrackedFiles) && !problems.some(({ code }) => code === 'no-jdk');
}

function recordingHost(accesses: FileAccess[]): ProjectFileSystem {
  function note<Given extends Answer>(method: keyof ProjectFileSystem, about: string, answer: Given): Given {
    accesses.push([method, about, digest(answer)]);
    return answer;
  }
  return {
    yamlFiles: (dir) => note('yamlFiles', dir, diskFiles.yamlFiles(dir)),
    read: (file) => note('read', file, diskFiles.read(file)),
    isFolder: (dir) => note('isFolder', dir, diskFiles.isFolder(dir)),
  };
}

type Answer = ReturnType<ProjectFileSystem[keyof ProjectFileSystem]>;

function digest(answer: Answer): string {
  if (answer === undefined) return '';
  const content = answer instanceof Uint8Array ? answer : JSON.stringify(answer);
  return createHash('sha256').update(content).digest('base64');
}

function readCache(file: string, wanted: string): Build | undefined {
  try {
    const { compiler, accesses, build }: BuildCache = JSON.parse(readFileSync(file, 'utf8'));
    const holds = ([method, about, answer]: FileAccess): boolean => digest(diskFiles[method](about)) === answer;
    return compiler === wanted && accesses.every(holds) ? build : undefined;
  } catch {
    return undefined;
  }
}

function keep(file: string, kept: BuildCache): void {
  try {
    replaceFile(file, JSON.stringify(kept), 0o600);
  } catch {
    // A folder that cannot be written to only makes the next command slower.
  }
}
