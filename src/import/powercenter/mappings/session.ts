import type { Element } from 'slimdom';
import { own } from '#model/names.ts';
import { type AttributeLookup, children, folderAround, named, settingsOf, text } from './elements.ts';

/** The settings that an export leaves to its runtime environment. */
export interface Surroundings {
  /** The project's name for a connection. */
  connect(name: string, type: 'database' | 'files'): string;
  /** What the parameter file says, by the name without its `$` or `$$`. */
  filed(parameter: string): string | undefined;
}

/** The one connection that holds what was on the Integration Service's disk. */
export const FILES = 'Files';

/** The folders as PowerCenter installs them. */
const SERVICE_FOLDERS: Readonly<Record<string, string>> = {
  pmrootdir: '',
  pmsourcefiledir: 'SrcFiles',
  pmtargetfiledir: 'TgtFiles',
  pmlookupfiledir: 'LkpFiles',
  pmbadfiledir: 'BadFiles',
};

/** How the names of a session's and a service's parameters begin. */
const PARAMETER = /^(PM|Param|DBConnection|(Input|Output|Lookup|Bad)File)/i;

/** What a session sets for its mapping. With no elements, it is a session that sets nothing. */
export class WorkflowSession {
  readonly setting: AttributeLookup;

  constructor(
    /** Its instance in a workflow, which may override it, and then the session itself. */
    private readonly elements: readonly Element[],
    readonly surroundings: Surroundings = { connect: (name) => name, filed: () => undefined },
  ) {
    this.setting = settingsOf(...elements);
  }

  /** A setting of its session configuration, or the session's own override. */
  configured(name: string): string {
    const references = this.parts('CONFIGREFERENCE');
    const folder = folderAround(this.elements.at(-1));
    const shared = references.map((each) => named(children(folder, 'CONFIG'), text(each, 'REFOBJECTNAME')));
    return settingsOf(...references, ...shared)(name);
  }

  /** Its own settings for one of the mapping's instances. */
  overrides(instance: string): Element[] {
    return [...this.parts('SESSTRANSFORMATIONINST', instance), ...this.parts('SESSIONEXTENSION', instance)];
  }

  flatFile(instance: string): Element | undefined {
    return this.parts('SESSTRANSFORMATIONINST', instance).flatMap((part) => children(part, 'FLATFILE'))[0];
  }

  /** The reader or writer, such as `File Writer`. Empty if the session names none. */
  extension(instance: string): string {
    return text(this.parts('SESSIONEXTENSION', instance)[0], 'SUBTYPE');
  }

  /** As it is written: a name, `$Target` or a parameter. Empty if there is none. */
  connectionOf(instance: string): string {
    return connectionIn(this.parts('SESSIONEXTENSION', instance));
  }

  /** The project's name for a database. `otherwise` is for a mapping that no session runs. */
  database(written: string, otherwise: (side: 'Source' | 'Target') => string, side: 'Source' | 'Target'): string {
    const variable = /^\$(Source|Target)$/i.exec(written)?.[1];
    const meant = variable ? (/^s/i.test(variable) ? 'Source' : 'Target') : side;
    const extensions = this.parts('SESSIONEXTENSION').filter(
      (each) =>
        text(each, 'TYPE') === (meant === 'Source' ? 'READER' : 'WRITER') && /relational/i.test(text(each, 'SUBTYPE')),
    );
    const candidates = [written, this.setting(`$${meant} connection value`), connectionIn(extensions)];
    const name = candidates.find((each) => each && !/^\$(Source|Target)$/i.test(each)) ?? otherwise(meant);
    return this.surroundings.connect(this.filled(name).replace(/^\w+:|\$/g, ''), 'database');
  }

  /** Substitutes each `$Name` from the parameter file. A name that the file lacks becomes the parameter `$$Name`. */
  filled(written: string): string {
    return written.replace(/(?<!\$)\$(\w+)/g, (whole, name: string, at: number) => {
      const value = this.surroundings.filed(name) ?? own(SERVICE_FOLDERS, name.toLowerCase());
      // As in V$SESSION.
      const isWithinName = /\w/.test(written.charAt(at - 1)) && !PARAMETER.test(name);
      return value ?? (isWithinName ? whole : `$$${name}`);
    });
  }

  /** A file's path on the connection that stands for the server's disk. */
  path(folder: string, file: string): string {
    const name = this.filled(file.trim());
    const whole = /^([a-z]:)?[\\/]/i.test(name) ? name : `${this.filled(folder.trim())}/${name}`;
    return whole.replace(/[\\/]+/g, '/').replace(/^([a-z]:)?\//i, '');
  }

  /** Its commands, mail and assignments, such as `Failure Email`. */
  component(type: string): Element | undefined {
    return named(this.parts('SESSIONCOMPONENT'), type, 'TYPE');
  }

  /** `$$To` and `$$From` of each assignment in a component, without their `$$`. */
  assignments(type: string): [to: string, from: string][] {
    const bare = (pair: Element, attribute: string): string => text(pair, attribute).replace(/^\$+/, '');
    return children(this.component(type), 'VALUEPAIR').map((pair) => [bare(pair, 'NAME'), bare(pair, 'VALUE')]);
  }

  private parts(tag: string, instance?: string): Element[] {
    const all = this.elements.flatMap((element) => children(element, tag));
    return instance === undefined ? all : all.filter((part) => text(part, 'SINSTANCENAME') === instance);
  }
}

function connectionIn(extensions: readonly Element[]): string {
  const references = extensions.flatMap((extension) => children(extension, 'CONNECTIONREFERENCE'));
  return references.map((each) => text(each, 'VARIABLE') || text(each, 'CONNECTIONNAME')).find(Boolean) ?? '';
}
