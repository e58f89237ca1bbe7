import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cliProject, eventually } from '../support/cli.ts';

const DEFINITIONS = `
kind: connection
name: Archive
type: files
---
kind: connection
name: Partner
type: sftp
standIn: { seed: samples }
---
kind: taskflow
name: Fetch
input: { path: text }
triggers:
  - file: { connection: Partner, match: "*.csv", settle: 1s }
steps:
  - call: Partner.download
    with: { path: = $input.path }
    into: temp.staged
  - forEach: { connection: Stage, path: = $temp.staged.path, fields: { qty: integer } }
    batch: 2
    as: orders
    steps:
      - call: Archive.write
        with: { path: orders.jsonl, content: = $temp.orders, ifExists: append }
  - call: Partner.move
    with: { from: = $input.path, to: done/ }
`;

test('a file on the SFTP stub starts a run that stages it, loops over it and archives it', async () => {
  const project = cliProject({ 'main.yaml': DEFINITIONS, 'samples/a.csv': '\uFEFFbin;Qty\r\n0042;1\r\nb;2\r\nc;\r\n' });
  const inData = (name) => path.join(project.data, name);
  await project.serve();
  await eventually(async () => expect(await project.json('runs')).toMatchObject([{ status: 'SUCCESS' }]));
  expect(fs.readFileSync(inData('files/Archive/orders.jsonl'), 'utf8')).toBe(
    '{"bin":"0042","qty":1}\n{"bin":"b","qty":2}\n{"bin":"c","qty":null}\n',
  );
  expect(fs.readdirSync(inData('files/Partner'), { recursive: true })).toEqual(['done', path.join('done', 'a.csv')]);
  await eventually(() => expect(fs.readdirSync(inData('stage'))).toEqual([]));
});
