import { parameterIn } from '#model/parameter-file.ts';
import type { Converted, ExportFormat, ImportContext } from '../asset.ts';
import { holdsCredential, isCredentialName, WITHHELD } from '../credentials.ts';

const HEADING = /^\s*(?:#USE_SECTIONS|\[[^\]\r\n]+\][.\]\w [-]*)\s*$/im;
const PARAMETER = /^\s*\${1,2}[\w$]+\s*=/m;

/** The file itself is not copied, since it may hold passwords. The tasks that name it get its values. */
export const parameterFiles: ExportFormat = {
  read(source) {
    const { head, fileName } = source;
    if (!PARAMETER.test(head) || !(HEADING.test(head) || /\.(prm|par|parm|param)$/i.test(fileName))) return undefined;
    const convert = (context: ImportContext): Converted => {
      context.remark('written-in-place', 'Its values are given to the tasks and taskflows that name it.');
      return { definitions: [], offers: { text: source.text() } };
    };
    return [{ kind: 'parameters', name: fileName, convert }];
  },
};

/**
 * What the file at `path` says in `section`, by a parameter's bare name. Undefined if that file is not in the import.
 */
export function parameterValues(
  path: string,
  section: string,
  context: ImportContext,
): ((name: string) => string | undefined) | undefined {
  const fileName = path.split(/[\\/]/).at(-1);
  const text = context.find('parameters', { name: fileName })?.offers?.text;
  if (text === undefined) return undefined;
  return (name) => {
    const value = parameterIn(text, section, name);
    if (value === undefined) return undefined;
    if (value && (isCredentialName(name) || holdsCredential(value))) {
      context.gap('parameter-values', `${name} looks like a credential, so its value was left out.`);
      return WITHHELD;
    }
    context.remark('parameter-values', `It has the values that ${fileName} had when it was imported.`);
    return value;
  };
}
