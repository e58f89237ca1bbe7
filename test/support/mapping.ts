import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { readReports } from '#mappings/task/report/report.ts';
import { writeFiles } from './cli.ts';
import { hostProject } from './host.ts';

export const FILES = 'kind: connection\nname: Files\ntype: files\n---\n';

/** A mapping `m` with these steps, each in YAML's flow style or already indented, and `settings` above them. */
export const mappingOf = (steps, settings = '') =>
  `kind: mapping\nname: m\n${settings}\nsteps:\n${steps.map((step) => `  - ${step}`).join('\n')}\n`;

/** Definitions beside a connection `Files` that holds `stored`, on a host in this process. */
export async function taskProject(definitions, stored = {}, replace = {}) {
  const { 'main.yaml': main, ...others } = typeof definitions === 'string' ? { 'main.yaml': definitions } : definitions;
  const project = await hostProject({ 'main.yaml': FILES + main, ...others }, { store: 'memory', ...replace });
  const root = path.join(project.data, 'files', 'Files');
  fs.mkdirSync(root, { recursive: true });
  writeFiles(root, stored);
  const bytes = (name) => fs.readFileSync(path.join(root, name));
  return {
    ...project,
    root,
    bytes,
    put: (files) => writeFiles(root, files),
    text: (name = 'out.csv') => bytes(name).toString(),
    lines: (name = 'out.csv') => bytes(name).toString().replace(/\n$/, '').split('\n'),
    files: () =>
      fs
        .readdirSync(root, { recursive: true })
        .filter((name) => fs.statSync(path.join(root, name)).isFile())
        .sort(),
    reports: (runId) => readReports(project.platform.table, runId),
    /** Runs to success, and gives the output. */
    async succeed(name = 'm', input = {}) {
      const run = await project.run(name, input);
      expect(run.fault).toBeUndefined();
      return run.output;
    },
    /** Runs to the fault `Task.Failed`, and gives its reason. */
    async fail(name = 'm', input = {}) {
      const run = await project.run(name, input);
      expect(run.fault?.code, JSON.stringify(run)).toBe('Task.Failed');
      return run.fault.reason;
    },
  };
}

export const READ = 'read: { connection: Files, path: in.csv }';
export const WRITE = 'write: { connection: Files, path: out.csv }';
export const readAs = (keys) => `read: { connection: Files, path: in.csv, ${keys} }`;

/**
 * The lines of `out.csv`, after these steps and a write, from files or from the text of `in.csv`. With `rejects` a
 * mapping takes another way through the engine, so it is run both ways.
 */
export async function mapped(steps, stored, settings = '') {
  const strict = mappingOf([...steps, WRITE], settings);
  const lenient = strict.replace('name: m\n', 'name: lenient\nrejects: { connection: Files, path: rejects.csv }\n');
  const project = await taskProject(`${strict}---\n${lenient}`, asFiles(stored));
  const { RunId: _, ...result } = await project.succeed();
  const lines = project.lines();
  expect(await project.succeed('lenient')).toMatchObject(result);
  expect(project.lines()).toEqual(lines);
  return lines;
}

/** Why these steps and a write fail. Nothing may have been published. */
export async function refused(steps, stored, settings = '') {
  const project = await taskProject(mappingOf([...steps, WRITE], settings), asFiles(stored));
  const reason = await project.fail();
  expect(project.files()).toEqual(Object.keys(asFiles(stored)).sort());
  return reason;
}

function asFiles(stored) {
  return typeof stored === 'string' || Buffer.isBuffer(stored) ? { 'in.csv': stored } : stored;
}
