import { FaultError, toFailure } from '#model/fault.ts';
import { hostProject } from '../support/host.ts';

/** A step that leaves a mark, and fails while its mark is in `broken`. */
export const mark = (text, name) => `{ ${name ? `name: ${name}, ` : ''}call: Files.delete, with: { path: "${text}" } }`;

export const receive = (more = '') =>
  `{ name: Ask, receive: Go, access: anonymous, input: { n: integer }, into: temp.got${more && `, ${more}`} }`;

/** A host whose `Files.delete` is the `mark` step. `events` are the status events that `run-ended` was given. */
export async function markedProject(yaml) {
  const marks = [];
  const broken = new Set();
  const invoke = async (id, event, real) => {
    if (id !== 'files' || event.action !== 'delete') return real(event);
    marks.push(event.with.path);
    if (!broken.has(event.with.path)) return {};
    const { error, cause } = toFailure({ ...new FaultError('File.Failed', 'Broken.').fault, step: event.step });
    throw Object.assign(new Error(cause), { name: error });
  };
  const project = await hostProject(`kind: connection\nname: Files\ntype: files\n---\n${yaml}`, { invoke });
  const events = [];
  const real = project.host.invoke.bind(project.host);
  project.host.invoke = (id, event) => {
    if (id === 'run-ended') events.push(event);
    return real(id, event);
  };
  return { ...project, marks, broken, events };
}
