import type { Fields } from '#model/fields.ts';
import type { Build, Process } from '#model/manifest.ts';
import { own } from '#model/names.ts';

/**
 * A machine fails on a field that its starter leaves out, and the two are not updated at one moment. This is `build` with
 * starters that also hand over the optional input and the kept state that the machines of `other` read.
 */
export function withFieldsOf(build: Build, other: Build): Build {
  const processes = Object.values(build.manifest.processes).map((process): [string, Process] => {
    const { input = {}, state } = own(other.manifest.processes, process.name) ?? {};
    const kept = state && { state: withOptional(process.state ?? {}, state) };
    return [process.name, { ...process, input: withOptional(process.input, input), ...kept }];
  });
  return { ...build, manifest: { ...build.manifest, processes: Object.fromEntries(processes) } };
}

function withOptional(fields: Fields, others: Fields): Fields {
  const added = Object.entries(others).filter(([name, { required }]) => !required && !Object.hasOwn(fields, name));
  return { ...fields, ...Object.fromEntries(added) };
}
