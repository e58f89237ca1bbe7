import { existsSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { Skip } from './asset.ts';
import { SourceFile } from './source.ts';
import { unpack } from './unpack.ts';

/** An asset that is several files, zipped or not. */
const BUNDLE =
  /^(.*\.(?:DTEMPLATE|MTT|DSS|DRS|DMASK|PCS|WORKFLOW|DMAPPLET|MAPPLET|HSCHEMA|BSERVICE|FWCONFIG|CUSTOMSOURCE|Connection|AgentGroup|Agent|SCHEDULE)(?:\.zip)?)\/(.+)$/;

/** Matches a package's metadata files, which are not assets. */
const BOOKKEEPING =
  /(^|\/)(exportMetadata(\.v\d)?\.json|exportPackage\.chksum|ContentsofExportPackage_[^/]*\.csv|[^/]*\.(Project|Folder|vc)\.json)$/;

const MANIFEST = 'exportMetadata.v2.json';

const manifest = z.object({
  exportedObjects: z.array(
    z.object({ objectGuid: z.string(), objectName: z.string(), objectType: z.string(), path: z.string() }),
  ),
});

const SOURCE_ORG = /"sourceOrgId"\s*:\s*"([\w.-]+)"/;

const sideFile = z.object({ objectInfo: z.object({ id: z.string() }) });

export interface Sources {
  readonly readable: readonly SourceFile[];
  readonly unreadable: ReadonlyMap<string, Skip>;
  /** The paths that other files have referred to so far. */
  readonly referred: ReadonlySet<string>;
  /** The names in the packages' manifests, by GUID. */
  readonly listed: ReadonlyMap<string, string>;
  /** The id of the organisation that the first package came from. It is part of anonymous URLs. */
  readonly org: string | undefined;
}

export function findSources(given: string, except?: string): Sources {
  const files = unpack(given, except);
  const referred = new Set<string>();
  const unreadable = new Map<string, Skip>();
  const sources = new Map<string, SourceFile>();
  const bundles = new Map<string, Map<string, SourceFile>>();

  const sourceOf = (name: string, bytes: Uint8Array, parts?: Map<string, SourceFile>): SourceFile => {
    const near = (relative: string): SourceFile | undefined => {
      const wanted = path.posix.join(path.posix.dirname(name), relative);
      const found = files.get(wanted) ?? beside(given, wanted);
      if (!(found instanceof Uint8Array)) return undefined;
      referred.add(wanted);
      return sources.get(wanted) ?? sourceOf(wanted, found);
    };
    return new SourceFile(name, bytes, near, parts);
  };

  for (const [name, content] of files) {
    const [, bundle, part] = BUNDLE.exec(name) ?? [];
    if (content instanceof Skip) unreadable.set(name, content);
    else if (bundle && part) {
      const parts = bundles.get(bundle) ?? new Map<string, SourceFile>();
      bundles.set(bundle, parts.set(part, sourceOf(name, content)));
      sources.set(bundle, sourceOf(bundle, new Uint8Array(), parts));
    } else sources.set(name, sourceOf(name, content));
  }

  const all = [...sources.values()];
  const listings = all.flatMap((source) => listingsIn(source, unreadable));
  const guids = new Map(listings.map(({ file, guid }) => [file, guid]));
  const listed = new Map(listings.flatMap(({ guid, name }) => (name ? [[guid, name]] : [])));
  for (const source of all) source.guid = guids.get(source.path.replace(/\.(xml|zip|json)$/, ''));
  const org = SOURCE_ORG.exec(all.find(({ fileName }) => fileName === MANIFEST)?.head ?? '')?.[1];
  return { readable: all.filter((source) => !BOOKKEEPING.test(source.path)), unreadable, referred, listed, org };
}

/** What a manifest or a side file says of an asset. */
interface Listing {
  /** Without its extension. */
  readonly file: string;
  readonly guid: string;
  readonly name?: string;
}

function listingsIn(source: SourceFile, unreadable: Map<string, Skip>): Listing[] {
  const here = (name: string): string => path.posix.join(path.posix.dirname(source.path), `./${name}`);
  try {
    if (source.fileName.endsWith('.vc.json')) {
      const id = sideFile.safeParse(source.json()).data?.objectInfo.id;
      return id ? [{ file: here(source.fileName.replace(/^\.|\.vc\.json$/g, '')), guid: id }] : [];
    }
    if (source.fileName !== MANIFEST) return [];
    const objects = manifest.safeParse(source.json()).data?.exportedObjects ?? [];
    return objects.map(({ path: folder, objectName: name, objectType, objectGuid: guid }) => ({
      file: here(`${folder}/${name}.${objectType}`),
      guid,
      name,
    }));
  } catch (error) {
    if (!(error instanceof Skip)) throw error;
    unreadable.set(source.path, error);
    return [];
  }
}

/** A file that was given alone may refer to files in its own folder, as a WSDL does to its schemas. */
function beside(given: string, wanted: string): Uint8Array | Skip | undefined {
  const folder = realpathSync(path.dirname(given));
  const file = path.join(folder, wanted);
  if (!statSync(given).isFile() || !existsSync(file) || !statSync(file).isFile()) return undefined;
  return realpathSync(file).startsWith(folder + path.sep) ? unpack(file).get(path.basename(file)) : undefined;
}
