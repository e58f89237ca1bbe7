import type { Compilation } from '#compiler/compile.ts';
import type { Workspace } from '#console/server/workspace.ts';
import type { SampleUrl } from '#host/local/server/sample-urls.ts';
import type { GatewayEvent } from '#lambdas/gateway/request.ts';
import type { Response } from '#lambdas/gateway/response.ts';

/** What stands behind the port of `serve`. */
export interface Serving extends Pick<Workspace, 'changes' | 'reload' | 'withRuntime'> {
  /** The files as they were last read. */
  readonly compilation: Compilation;
  /** Gives the URLs to try, and what to say of them. */
  start(url: string): Promise<{ readonly processes: readonly SampleUrl[]; readonly text: string }>;
  gateway(event: GatewayEvent): Promise<Response>;
  close(): Promise<void>;
}
