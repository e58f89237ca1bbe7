import type { ImportContext } from './asset.ts';

/** A connection that the export only names. It works locally as written; `deploy` refuses it if it is a database. */
export function placeholder(preferred: string, type: 'database' | 'files', context: ImportContext): string {
  const name = context.share('connection', preferred, (taken) =>
    type === 'files'
      ? { kind: 'connection', name: taken, description: "The files that were on Informatica's server.", type }
      : {
          kind: 'connection',
          name: taken,
          description: 'The export only names it. Put its url, user and password in place of "embedded".',
          type,
          embedded: true,
        },
  );
  context.remark('connection-settings', `The export does not say where the connection ${name} leads.`);
  return name;
}
