import type { Element } from 'slimdom';
import { ANY } from '#model/fields.ts';
import { own } from '#model/names.ts';
import type { ImportContext, Offers, Signature, Written } from '../../asset.ts';
import { all, attribute } from '../../elements.ts';
import { quoted } from '../../formulas.ts';
import { fieldName } from '../../names.ts';
import { type ConnectionSettings, settingsOf, valueLike } from './settings.ts';

const IF_EXISTS: Readonly<Record<string, string>> = { override: 'replace', append: 'append', fail: 'fail' };

/** Why an event source or target cannot be converted. */
type Lack = string;

/** A File, FTP or S3 connection's event sources as file triggers, and its file writers as `write` steps. */
export function fileOffers(connection: Element, context: ImportContext): Offers {
  const convert = <Made extends object>(
    path: string,
    make: (each: Element, folder: string) => Made | Lack,
  ): Record<string, Made> =>
    Object.fromEntries(
      all(connection, path).flatMap((each) => {
        const name = attribute(each, 'name') ?? '';
        const folder = folderOf(settingsOf(each));
        const made = folder.includes('../') ? 'its folder lies above the root' : make(each, folder);
        if (typeof made === 'string') context.gap('connection-setting', `${name} is left out: ${made}.`);
        return typeof made === 'string' ? [] : [[name, made]];
      }),
    );
  return {
    events: convert('consumers/consumer', (consumer, folder) => triggerOf(consumer, folder, context)),
    actions: convert('producers/producer', (producer, folder) => writerOf(producer, folder, context.name)),
  };
}

/** Empty, or ending in a slash. */
function folderOf(settings: ConnectionSettings): string {
  const names =
    valueLike(settings, /^directory(name)?$|^(key|object)?prefix$/)
      ?.replace(/^[A-Za-z]:/, '')
      .split(/[\\/]/) ?? [];
  return names.map((name) => (name === '' || name === '.' ? '' : `${name}/`)).join('');
}

function triggerOf(consumer: Element, folder: string, context: ImportContext): Written | Lack {
  const settings = settingsOf(consumer);
  if (attribute(consumer, 'enabled') === 'false') return 'it was switched off';
  if (valueLike(settings, /exclude/)) return 'it excludes files, which a trigger cannot';
  const pattern = valueLike(settings, /^include(files)?$/);
  const glob = valueLike(settings, /^(filename|antinclude)$/) ?? globOf(pattern ?? '.*');
  if (!glob) return `no wildcard says the same as ${pattern}`;
  const match = `${folder}${valueLike(settings, /^recursive$/) === 'true' ? '**/' : ''}${glob}`;
  context.remark(
    'connection-setting',
    `${attribute(consumer, 'name')} leaves a file where it is: its process must move or delete it.`,
  );
  return { file: { connection: context.name, match } };
}

/** The glob for a regular expression that has only plain characters, `.` and `.*`. */
function globOf(pattern: string): string | undefined {
  const bare = pattern.replace(/^\^|\$$/g, '');
  if (!/^(\.[*+]?|\\\.|[\w -])+$/.test(bare)) return undefined;
  return bare.replace(/\\\.|\.[*+]?/g, (mark) => own({ '\\.': '.', '.*': '*', '.+': '?*' }, mark) ?? '?');
}

function writerOf(producer: Element, folder: string, connection: string): Signature | Lack {
  const [settings, type] = [settingsOf(producer), attribute(producer, 'typeName') ?? ''];
  if (!/^File ?Writer$/i.test(type)) return `it is a ${type}. Call "write" with the rows or the text in its place`;
  const [whenThere = 'Override', charset = 'UTF-8'] = [/^fileexists?$/, /charset$/].map((name) =>
    valueLike(settings, name),
  );
  const ifExists = own(IF_EXISTS, whenThere.toLowerCase());
  if (!ifExists) return `"write" has no "${whenThere}" for a file that exists`;
  if (!/^utf-?8$/i.test(charset)) return `it writes ${charset}, and "write" writes UTF-8`;
  const members = (...names: string[]): Signature['input'] =>
    Object.fromEntries(names.map((name) => [name, { name, field: ANY }]));
  return {
    name: fieldName(attribute(producer, 'name') ?? type),
    input: members('fileWriteTask', 'attachment'),
    output: members('fileInfo'),
    steps({ fileWriteTask = null, attachment }, into) {
      const [task, attached, written] = [`$${into}.task`, `$${into}.attachment`, `$${into}.file.path`];
      const refusal = "error(QName('', 'NotText'), 'The content is neither text nor an attachment.')";
      const path = `= ${quoted(folder)} || string-join((${task}.filePath[. != ''], ${task}.fileName), '/')`;
      const text = `if (matches(${task}.contentFormat, 'binary|attachment', 'i')) then ${refusal} else string(${task}.content)`;
      const isAttached = `exists(${attached}) and matches(${task}.contentFormat, '^(attachment)?$', 'i')`;
      const bytes = `if (${isAttached}) then sff:getBase64FromAttachment(${attached})\nelse util:base64Encode(${text})`;
      const content = attachment ? { content: `= ${bytes}`, base64: true } : { content: `= ${text}` };
      const size = `= sff:getAttachmentSize(map { 'base64': ${attachment ? bytes : `util:base64Encode(string(${task}.content))`} })`;
      const fileInfo = { fullName: `= tokenize(${written}, '/')[last()]`, fullPath: `= ${written}`, size };
      return [
        { assign: { [into]: { task: fileWriteTask, attachment } } },
        { call: `${connection}.write`, with: { path, ...content, ifExists }, into: `${into}.file` },
        { assign: { [into]: { fileInfo } } },
      ];
    },
  };
}
