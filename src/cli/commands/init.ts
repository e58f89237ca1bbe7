import fs from 'node:fs';
import path from 'node:path';
import { definitionSchema } from '#compiler/reference/json-schema.ts';
import { diskFiles } from '#loader/project-files.ts';
import type { Command } from '../command.ts';
import { ProjectFolder } from '../init/folder.ts';
import { CDK_JSON, IGNORED, starterFiles } from '../init/starter.ts';

const SCHEMA = '.vscode/stepgate.schema.json';

/** AWS resource names begin with the project's name, and some have a short length limit. */
const NAME_LENGTH = 20;

export default {
  usage(usage) {
    usage.argument('[dir]', 'the folder of the new project (default: this one)');
    usage.addHelpText('after', "\nIn a project that exists, it updates the editors' schema and replaces nothing else.");
  },
  run([dir = '.']) {
    const root = path.resolve(dir);
    const definitions = path.join(root, 'definitions');
    const folder = new ProjectFolder(root);
    fs.mkdirSync(definitions, { recursive: true });
    const isNew = diskFiles.yamlFiles(definitions).length === 0;
    if (isNew) for (const [file, text] of Object.entries(starterFiles(nameOf(root)))) folder.create(file, text);
    folder.addLines('.gitignore', IGNORED);
    folder.create('cdk.json', `${JSON.stringify(CDK_JSON, null, 2)}\n`);
    folder.write(SCHEMA, `${JSON.stringify(definitionSchema())}\n`);
    folder.addToList('.vscode/settings.json', ['yaml.schemas', `./${SCHEMA}`], 'definitions/**/*.{yaml,yml}');
    folder.addToList('.vscode/extensions.json', ['recommendations'], 'redhat.vscode-yaml');
    const { notes } = folder;
    const files = [...folder.written];
    const done =
      files.length > 0
        ? `Wrote, in ${root}:\n${files.map((file) => `  ${file}`).join('\n')}`
        : `${root} is up to date.`;
    return {
      json: { dir: root, files, notes },
      text: [done, ...notes, ...(isNew ? [nextSteps(dir)] : [])].join('\n\n'),
    };
  },
} satisfies Command;

/** The folder's name in characters that AWS accepts: `2027 Gehälter` becomes `gehalter`. */
function nameOf(root: string): string {
  const unaccented = path.basename(root).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const dashed = unaccented.replace(/[^a-z0-9]+/g, '-').replace(/^[^a-z]+/, '');
  return dashed.slice(0, NAME_LENGTH).replace(/-$/, '') || 'integrations';
}

function nextSteps(dir: string): string {
  return [
    path.resolve(dir) === process.cwd() ? 'Next:' : `Next, in ${dir}:`,
    '  npx stepgate test     run the tests',
    '  npx stepgate serve    serve it on this machine, and print its URLs',
    '  npx stepgate deploy   deploy it, once definitions/project.yaml names your AWS account',
  ].join('\n');
}
