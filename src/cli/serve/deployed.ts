import { EventEmitter } from 'node:events';
import type { Compilation } from '#compiler/compile.ts';
import type { ConsoleRuntime } from '#console/server/runtime.ts';
import type { Changes } from '#console/server/workspace.ts';
import { invokeDeployed } from '#host/connections/deployed.ts';
import { onStack } from '#host/deployed/target.ts';
import { buildOf, compileProject } from '#host/project.ts';
import { jsonError, type Response, refusal } from '#lambdas/gateway/response.ts';
import type { Options } from '#model/command.ts';
import { checkStack } from '../checks/stack.ts';
import type { ServeBackend } from './local.ts';

/** AWS sends this machine no events, so an open page polls at this interval. */
const POLL_MS = 5000;

/** A deployed environment, shown in the console. Nothing runs locally, or its schedules would fire twice. */
export class DeployedBackend implements ServeBackend {
  readonly changes: Changes = new EventEmitter();
  private built: Compilation;
  private runtime?: Promise<ConsoleRuntime>;
  private readonly asking: NodeJS.Timeout;

  /** Refuses a project with errors: only a build names the stack's resources. */
  constructor(
    private readonly options: Options,
    public compilation: Compilation,
  ) {
    buildOf(compilation);
    this.built = compilation;
    this.changes.setMaxListeners(0);
    this.asking = setInterval(() => this.changes.emit('change', 'runs'), POLL_MS);
  }

  async start(): ReturnType<ServeBackend['start']> {
    return { processes: [], text: this.notice() };
  }

  async gateway(): Promise<Response> {
    return jsonError(refusal(404, this.notice()));
  }

  async reload(): Promise<void> {
    this.compilation = compileProject(this.options);
    if (this.compilation.build && this.compilation.project.deployed) {
      this.built = this.compilation;
      this.runtime = undefined;
    }
    this.changes.emit('change', 'project');
  }

  async withRuntime<Result>(work: (runtime: ConsoleRuntime) => Promise<Result>): Promise<Result> {
    this.runtime ??= this.open();
    const runtime = await this.runtime.catch((error: unknown) => {
      this.runtime = undefined;
      throw error;
    });
    // The account is checked once, and again after an error, which also turns AWS's access errors into clear messages.
    return work(runtime).catch((error: unknown) => onStack(runtime.build, () => Promise.reject(error)));
  }

  async close(): Promise<void> {
    clearInterval(this.asking);
  }

  private open(): Promise<ConsoleRuntime> {
    const compilation = this.built;
    return onStack(buildOf(compilation), async (target) => {
      const { manifest } = target.build;
      let url: string | undefined;
      const apiUrl = async (): Promise<string | undefined> => {
        url ??= (await checkStack(manifest)).url;
        return url;
      };
      return { ...target, compilation, invoke: invokeDeployed(manifest), apiUrl };
    });
  }

  private notice(): string {
    return `The environment "${this.options.env}" runs on AWS. The console shows its runs; nothing is served or triggered here.`;
  }
}
