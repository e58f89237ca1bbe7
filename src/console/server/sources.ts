import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { replaceFile } from '#host/replace-file.ts';
import { isYaml } from '#loader/project-files.ts';
import { CommandError } from '#model/command.ts';
import { savedText } from '#model/text.ts';

/** A YAML file on disk. A missing file has empty text and the version `null`. */
export interface YamlFile {
  readonly text: string;
  readonly version: string | null;
}

const BOM = '\uFEFF';

/** The absolute path of a file that the compiler would read, which `file` names from the project's folder. */
export function yamlFilePath(project: string, file: string): string {
  const absolute = path.resolve(project, file);
  if (isSource(project, absolute)) return absolute;
  throw new CommandError(
    `"${file}" is not a file of definitions. Those are inside the project and end in .yaml, and no part of their path begins with a dot.`,
  );
}

export function readYamlFile(project: string, file: string): YamlFile {
  const bytes = bytesOf(project, file);
  if (!bytes) return { text: '', version: null };
  const text = savedText(bytes);
  if (text === undefined) throw new CommandError(`${file} is not in UTF-8. Save it as UTF-8 in your editor.`);
  return { text, version: versionOf(bytes) };
}

/** Replaces that version of the file atomically. Returns undefined if the file has changed since. */
export function writeYamlFile(project: string, file: string, { text, version }: YamlFile): YamlFile | undefined {
  const target = writablePath(project, file);
  const old = bytesOf(project, file);
  if ((old ? versionOf(old) : null) !== version) return undefined;
  const bytes = Buffer.from(old?.subarray(0, 3).toString() === BOM ? BOM + text : text);
  try {
    if (old) fs.accessSync(target, fs.constants.W_OK);
    replaceFile(target, bytes, old && fs.statSync(target).mode);
  } catch (error) {
    throw new CommandError(`${file} could not be written (${(error as NodeJS.ErrnoException).code}).`);
  }
  return { text, version: versionOf(bytes) };
}

/** Deletes that version of the file. Returns undefined if the file has changed since. */
export function removeYamlFile(project: string, file: string, version: string): YamlFile | undefined {
  const target = writablePath(project, file);
  const old = bytesOf(project, file);
  if (!old || versionOf(old) !== version) return undefined;
  try {
    fs.accessSync(target, fs.constants.W_OK);
    fs.rmSync(yamlFilePath(project, file));
  } catch (error) {
    throw new CommandError(`${file} could not be deleted (${(error as NodeJS.ErrnoException).code}).`);
  }
  return { text: '', version: null };
}

function writablePath(project: string, file: string): string {
  const absolute = yamlFilePath(project, file);
  const target = realPath(absolute);
  const named = path.join(realPath(path.dirname(absolute)), path.basename(absolute));
  if ([named, target].every((each) => isSource(fs.realpathSync(project), each))) return target;
  throw new CommandError(
    `${file} is a link that leads out of the project's definitions, so the console does not write it.`,
  );
}

function bytesOf(project: string, file: string): Buffer | undefined {
  const real = realPath(yamlFilePath(project, file));
  if (!isYaml(real)) throw new CommandError(`${file} is a link to a file that is not YAML.`);
  return fs.existsSync(real) ? fs.readFileSync(real) : undefined;
}

/** With every link followed, as far as the path exists. */
function realPath(file: string): string {
  return fs.existsSync(file) ? fs.realpathSync(file) : path.join(realPath(path.dirname(file)), path.basename(file));
}

function isSource(project: string, file: string): boolean {
  const relative = path.relative(project, file);
  const isPassedOver = relative.split(path.sep).some((part) => part.startsWith('.') || part === 'node_modules');
  return isYaml(relative) && !isPassedOver && !path.isAbsolute(relative) && !/\p{Cc}/u.test(relative);
}

function versionOf(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}
