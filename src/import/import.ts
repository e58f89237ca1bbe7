import path from 'node:path';
import { type ExportFormat, Skip, type Written } from './asset.ts';
import { Conversion, type Note } from './conversion.ts';
import { FORMATS } from './formats.ts';
import { Inventory, type InventoryEntry } from './inventory.ts';
import { definitionName } from './names.ts';
import type { ProjectFiles } from './project.ts';
import { projectDefinition } from './settings.ts';
import type { SourceFile } from './source.ts';
import { findSources } from './sources.ts';
import { type Compile, verifiedFiles } from './verify.ts';

const IMPORTED_TYPES =
  /^(PROCESS|PROCESS_OBJECT|TASKFLOW|AI_CONNECTION|AI_SERVICE_CONNECTOR|DTEMPLATE|MTT|Connection)$/;

/** An `email` step, also one that a `todo` holds. */
const MAILS = /"email":\{"(to|cc|bcc)"/;

export interface ImportedAsset {
  readonly source: string;
  /** Its definition's kind. If it has no definition, the export's name for its type, or `file`. */
  readonly kind: string;
  readonly name: string;
  readonly status: 'converted' | 'partial' | 'skipped';
  readonly notes: readonly Note[];
  /** Where its definition is, from the output folder. */
  readonly file?: string;
}

export interface Imported {
  readonly assets: readonly ImportedAsset[];
  readonly files: ProjectFiles;
  /** The definition in the project's own file. */
  readonly project: Written;
}

export interface ImportOptions {
  readonly compile: Compile;
  /** A folder not to read. */
  readonly except?: string | undefined;
  readonly formats?: readonly ExportFormat[];
}

/** Turns a file or a folder into a project that passes `check`. It writes nothing. */
export function importFrom(given: string, { compile, except, formats = FORMATS }: ImportOptions): Imported {
  const { readable, unreadable, referred, listed, org } = findSources(path.resolve(given), except);
  const inventory = new Inventory(readable, formats);
  const conversion = new Conversion(inventory, listed);
  const name = definitionName(path.parse(path.resolve(given)).name);
  const project = (): Written => {
    const definitions = inventory.entries.flatMap((entry) => conversion.resultOf(entry).converted?.definitions ?? []);
    return projectDefinition(name, org ?? name.replace(/[^\w.-]+/g, '-'), definitions);
  };
  const files = verifiedFiles(conversion, project, compile);
  const assets = [
    ...inventory.entries.flatMap((entry) => describe(entry, conversion)),
    ...[...inventory.rest]
      .filter(([source]) => !referred.has(source.path))
      .map(([source, skip]) => (skip ? skipped(source.path, skip) : unclaimed(source))),
    ...[...unreadable].map(([source, skip]) => skipped(source, skip)),
  ];
  assets.sort((a, b) => Number(a.source > b.source) - Number(a.source < b.source));
  return { assets, files, project: project() };
}

function describe(entry: InventoryEntry, conversion: Conversion): ImportedAsset[] {
  const { asset, source, name, file, copies } = entry;
  const { converted, notes } = conversion.resultOf(entry);
  const isWritten = Boolean(converted?.definitions.length);
  const renamed: Note = { cause: 'renamed', text: `"${asset.name}" is now "${name}".`, gap: false };
  const mails: Note = { cause: 'mail-sender', text: 'It sends mail.', gap: false };
  const sendsMail = converted?.definitions.some(({ steps, onFailure }) =>
    MAILS.test(JSON.stringify([steps, onFailure])),
  );
  const described: ImportedAsset = {
    source: source.path,
    kind: asset.kind,
    name,
    status: converted ? (notes.some(({ gap }) => gap) ? 'partial' : 'converted') : 'skipped',
    notes: [...notes, ...(sendsMail ? [mails] : []), ...(isWritten && name !== asset.name ? [renamed] : [])],
    ...(isWritten && { file }),
  };
  const duplicate: Note = { cause: 'duplicate', text: `It is the same as ${source.path}.`, gap: false };
  return [described, ...copies.map((copy) => ({ ...described, source: copy, notes: [...notes, duplicate] }))];
}

/** An Informatica asset that no format recognises, such as a guide, or a file that is not an asset. */
function unclaimed({ path, type, parts, fileName }: SourceFile): ImportedAsset {
  if (!type || (parts.size === 0 && !/^[A-Z_]{3,}$/.test(type))) {
    return skipped(path, new Skip('unknown-file', 'It is in no format that is imported.'));
  }
  if (IMPORTED_TYPES.test(type))
    return skipped(path, new Skip('broken-file', `It holds no ${type}, though it is named so.`));
  const skip = new Skip('unsupported-asset', `Assets of the type ${type} are not imported.`);
  return {
    ...skipped(path, skip),
    kind: type.toLowerCase(),
    name: fileName.slice(0, fileName.lastIndexOf(`.${type}`)),
  };
}

function skipped(source: string, { cause, message: text }: Skip): ImportedAsset {
  const name = path.posix.basename(source);
  return { source, kind: 'file', name, status: 'skipped', notes: [{ cause, text, gap: true }] };
}
