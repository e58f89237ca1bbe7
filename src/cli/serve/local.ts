import { EventEmitter } from 'node:events';
import { unwatchFile, watchFile } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Compilation } from '#compiler/compile.ts';
import type { ConsoleRuntime } from '#console/server/runtime.ts';
import type { Changes, Workspace } from '#console/server/workspace.ts';
import { invokeLocal } from '#host/connections/check.ts';
import { type LocalHost, openHost } from '#host/local/host.ts';
import type { SampleUrl } from '#host/local/server/sample-urls.ts';
import { describeSampleUrls, sampleUrls } from '#host/local/server/sample-urls.ts';
import { buildOf, compileProject, describeProblems, emptyProject } from '#host/project.ts';
import type { GatewayEvent } from '#lambdas/gateway/request.ts';
import type { Response } from '#lambdas/gateway/response.ts';
import { jsonError, refusal } from '#lambdas/gateway/response.ts';
import type { Options } from '#model/command.ts';
import type { Run } from '#runs/run.ts';

/** What `serve` answers requests with: a local host, or a view of a deployed stack. */
export interface ServeBackend extends Pick<Workspace, 'changes' | 'reload' | 'withRuntime'> {
  /** The files as they were last read. */
  readonly compilation: Compilation;
  /** Returns the sample URLs, and the text that lists them. */
  start(url: string): Promise<{ readonly processes: readonly SampleUrl[]; readonly text: string }>;
  gateway(event: GatewayEvent): Promise<Response>;
  close(): Promise<void>;
}

/** Every process that shares the data folder writes to these files as its runs progress. */
const RUN_FILES = ['table.db-wal', 'executions.db-wal'];
const POLL_MS = 250;

/** A project while it is served: its files as they were last read, and the host of its last build without errors. */
export class LocalBackend implements ServeBackend {
  readonly changes: Changes = new EventEmitter();
  private url = '';
  /** Until there is a build, runs that an earlier `serve` left must wait: their steps would find nothing to call. */
  private isLive = false;
  private latest = Promise.resolve();

  private constructor(
    private readonly options: Options,
    public compilation: Compilation,
    private built: Compilation,
    private readonly host: LocalHost,
  ) {
    this.changes.setMaxListeners(0);
    for (const file of this.runFiles) watchFile(file, { interval: POLL_MS }, () => this.changes.emit('change', 'runs'));
  }

  static async open(options: Options, first: Compilation, onRunEnded: (run: Run) => void): Promise<LocalBackend> {
    const { project, data } = options;
    const built = first.build ? first : emptyProject(options, first);
    return new LocalBackend(
      options,
      first,
      built,
      await openHost({ build: buildOf(built), project, data, onRunEnded }),
    );
  }

  async start(url: string): ReturnType<ServeBackend['start']> {
    this.url = url;
    if (!this.compilation.build) return { processes: [], text: NOTHING_SERVED };
    this.isLive = true;
    await this.host.serve(url);
    const processes = sampleUrls(this.host.platform.manifest, url);
    return { processes, text: describeSampleUrls(processes) };
  }

  async gateway(event: GatewayEvent): Promise<Response> {
    if (this.isLive) return this.host.gateway(event);
    return jsonError(refusal(503, `The project has errors, so nothing is served yet. They are shown at ${this.url}`));
  }

  /** Serves the current files or, if they have errors, prints those and keeps the last good build. */
  reload(): Promise<void> {
    const next = this.latest.then(() => this.read());
    this.latest = next.catch(() => undefined);
    return next.finally(() => this.changes.emit('change', 'project'));
  }

  withRuntime<Result>(work: (runtime: ConsoleRuntime) => Promise<Result>): Promise<Result> {
    const { host, built, url } = this;
    return work({
      ...{ build: buildOf(built), compilation: built, platform: host.platform, local: host.platform },
      ...{ invoke: invokeLocal(host), aftermath: () => host.idle(), apiUrl: async () => url },
    });
  }

  close(): Promise<void> {
    for (const file of this.runFiles) unwatchFile(file);
    return this.host.close();
  }

  private get runFiles(): string[] {
    return RUN_FILES.map((name) => path.join(this.host.folders.store, name));
  }

  private async read(): Promise<void> {
    const { host, url, compilation: last } = this;
    this.compilation = compileProject(this.options);
    const { build, problems } = this.compilation;
    if (build) this.built = this.compilation;
    // Print nothing if nothing changed: this output may go to a watched file, which would cause another reload.
    if (isDeepStrictEqual([build, problems], [last.build, last.problems])) return;
    if (problems.length > 0) console.error(`\n${describeProblems(problems)}`);
    if (!build) return console.error(this.isLive ? 'The last good build is still being served.' : NOTHING_SERVED);
    const known = new Set(sampleUrls(host.platform.manifest, url).map((each) => each.url));
    await host.reload(build);
    if (!this.isLive) await this.start(url);
    const added = sampleUrls(build.manifest, url).filter((each) => !known.has(each.url));
    console.error(`Reloaded.${added.length > 0 ? ` ${describeSampleUrls(added)}` : ''}`);
  }
}

const NOTHING_SERVED = 'No process is served until the errors are fixed.';
