// Kills or fails random processes at each of their points in turn, resumes them, and counts their effects.
// A point is the moment before or after a call of a step, a write to the journal, or a request's effect on the service.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { VirtualClock } from '#engine/clock.ts';
import { openHost } from '#host/local/host.ts';
import { chooseOutcome, unknownOutcomesOf } from '#runs/journal/unknown-outcomes.ts';
import { listRuns } from '#runs/record.ts';
import { resumeRun } from '#runs/resume.ts';
import { startRun } from '#runs/start.ts';
import { scratchFolder, writeFiles } from '../support/cli.ts';
import { buildText } from '../support/compile.ts';
import { upstream } from '../support/service.ts';
import { effectfulProgram } from './effectful-programs.ts';
import { randomOf, seeds } from './random.ts';

const MOST_RESUMES = 12;
const POINTS = 4;

/** A program with its service. Each `life` has a data folder, the payments made so far, and the tag of each step's latest call. */
async function stage(seed) {
  let current = { paid: [], at: (_point) => false };
  const service = await upstream(({ query, socket }) => {
    if (current.at('request')) return { status: 503 };
    current.paid.push(query.get('tag'));
    if (current.at('paid')) socket.destroy();
    return { json: {} };
  });
  const { yaml, files, expected } = effectfulProgram(seed, service.url);
  const build = buildText(yaml);
  const root = scratchFolder();
  let lives = 0;
  const folder = () => path.join(root, String(++lives));

  function newLife(store?) {
    const data = folder();
    writeFiles(path.join(data, 'files/Files'), files);
    return { data, store, paid: [], sent: new Map() };
  }

  /** What a `kill -9` at this moment would leave. */
  function afterKill({ data, paid, sent }) {
    const copy = folder();
    copyFolder(data, copy);
    return { data: copy, paid: [...paid], sent: new Map(sent), killed: true };
  }

  /** `at(point)` is told of each point, and says whether to fail there. */
  async function live(life, at = () => false) {
    current = { ...life, at };
    const failAt = (point) => {
      if (at(point)) throw Object.assign(new Error('Injected.'), { name: 'Lambda.ServiceException' });
    };
    const invoke = async (id, event, real) => {
      if (!event.effect) return real(event);
      const { journal, at: indexes = [] } = event.effect;
      life.sent.set(
        (journal?.via ?? '') + event.step + indexes.map((each) => `[${each + 1}]`).join(''),
        event.with?.tag,
      );
      failAt(`before ${id}`);
      const result = await real(event);
      failAt(`after ${id}`);
      return result;
    };
    // An append would wait 15 s for a dead process's lock. test/files/append.test.ts covers that.
    for (const name of listed(life.data, 'files/Files'))
      if (name.startsWith('.stepgate-lock')) fs.rmSync(path.join(life.data, 'files/Files', name));
    const replace = { invoke, clock: new VirtualClock(), store: life.store };
    const host = await openHost({ build, project: life.data, data: life.data, onLog: () => {}, replace });
    const { table } = host.platform;
    const put = table.put.bind(table);
    table.put = async (key, ...rest) => {
      if (!key.partition.startsWith('effect#')) return put(key, ...rest);
      failAt('before a write');
      const written = await put(key, ...rest);
      failAt('after a write');
      return written;
    };
    try {
      if (life.killed) await host.serve('http://127.0.0.1');
      else await startRun(host.platform, { runnable: build.manifest.processes.Main, input: {}, startedBy: 'command' });
      await resumeUntilDone(host, life);
    } finally {
      await host.close();
    }
    return effectsOf(life);
  }

  return { yaml, expected, newLife, afterKill, live };
}

/** As an operator would, who looks at the service before choosing. */
async function resumeUntilDone(host, { paid, sent }) {
  for (let resumes = 0; ; ) {
    await host.idle();
    const runs = await listRuns(host.platform.table, { limit: 1000 });
    const failed = runs.find((run) => !run.parent && run.status !== 'SUCCESS');
    if (runs.some((run) => run.status === 'RUNNING' && run.mode === 'STANDARD')) await sleep(5);
    else if (!failed) return;
    else {
      expect(++resumes, failed.fault?.reason).toBeLessThan(MOST_RESUMES);
      for (const { step, doubt } of await unknownOutcomesOf(host.platform, failed)) {
        // Files and mail can always be looked at.
        expect(doubt).toContain('service');
        await chooseOutcome(host.platform, failed, paid.includes(sent.get(step)) ? 'skip' : 'repeat', [step]);
      }
      await resumeRun(host.platform, failed);
    }
  }
}

/** Other threads go on writing files meanwhile, so it begins again until it has seen one state twice. */
function copyFolder(from, to) {
  const state = () => String(fs.readdirSync(from, { recursive: true }));
  for (;;) {
    try {
      const before = state();
      fs.cpSync(from, to, { recursive: true, preserveTimestamps: true });
      if (state() === before) return;
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
    }
    fs.rmSync(to, { recursive: true, force: true });
  }
}

const listed = (...parts) => (fs.existsSync(path.join(...parts)) ? fs.readdirSync(path.join(...parts)) : []);

function effectsOf({ data, paid }) {
  const read = (name) => (fs.existsSync(path.join(data, name)) ? fs.readFileSync(path.join(data, name), 'utf8') : '');
  const mails = listed(data, 'outbox').filter((name) => name.endsWith('.eml'));
  return [
    ...paid.map((tag) => `post ${tag}`),
    ...(read('files/Files/log.txt').match(/.+/g) ?? []).map((line) => `line ${line}`),
    ...listed(data, 'files/Files/out').map((name) => `file ${name}`),
    ...listed(data, 'files/Files/in').map((name) => `unmoved ${name}`),
    ...mails.map((name) => `mail ${/^Subject: (\S+)/m.exec(read(`outbox/${name}`))[1]}`),
  ].sort();
}

/** `pick` is given the indexes of the program's points, and gives those to try. */
async function check(seed, pick) {
  const { yaml, expected, newLife, afterKill, live } = await stage(seed);
  let count = 0;
  expect(await live(newLife('memory'), () => void count++), yaml).toEqual(expected);
  const chosen = pick(Array.from({ length: count }, (_, index) => index));

  const kills = [];
  const whole = newLife();
  let passed = 0;
  await live(whole, (point) => void (chosen.includes(passed++) && kills.push([point, afterKill(whole)])));
  expect(kills.length).toBeGreaterThan(0);
  for (const [point, killed] of kills) expect(await live(killed), `killed ${point}, in\n${yaml}`).toEqual(expected);

  for (const index of chosen) {
    passed = 0;
    const effects = await live(newLife('memory'), () => passed++ === index);
    expect(effects, `failed at point ${index}, in\n${yaml}`).toEqual(expected);
  }
}

test('a program has each effect once, whichever of its points it is killed or fails at', { timeout: 600_000 }, () =>
  check(1, (points) => points),
);

// Programs 7 and 57 have a loop over a file, and a jump, inside a group with `retry`.
test.each([...new Set([...seeds(2), 7, 57])])(
  'so has program %i, at some of its points',
  { timeout: 300_000 },
  (seed) => {
    const random = randomOf(`points ${seed}`);
    return check(seed + 1, (points) => Array.from({ length: POINTS }, () => random.pick(points)));
  },
);
