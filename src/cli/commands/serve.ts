import type { RequestListener } from 'node:http';
import { listen } from '#host/local/server/http.ts';
import { RunPrinter } from '#host/local/server/run-printer.ts';
import { compileProject, describeProblems } from '#host/project.ts';
import { CommandError } from '#model/command.ts';
import type { Command } from '../command.ts';
import { wholeNumber } from '../command.ts';
import type { ServeBackend } from '../serve/local.ts';
import { LocalBackend } from '../serve/local.ts';
import { watchProject } from '../serve/watch.ts';

/** Returns as soon as the server is listening. The process then lives until a signal. */
export default {
  usage(usage) {
    usage.option('--port <number>', 'the port on 127.0.0.1, or 0 for any free one', wholeNumber(0, 65_535), 8080);
  },
  async run(_args, options) {
    const compilation = compileProject(options);
    const runLog = new RunPrinter((text) => process.stderr.write(text));
    const served: ServeBackend = compilation.project.deployed
      ? new (await import('../serve/deployed.ts')).DeployedBackend(options, compilation)
      : await LocalBackend.open(options, compilation, (run) => runLog.add(run));
    if (compilation.problems.length > 0) console.error(`${describeProblems(compilation.problems)}\n`);

    const { changes } = served;
    const reload = (): Promise<void> => served.reload();
    let pages: Promise<RequestListener> | undefined;
    const listener = await listen(options.port, {
      gateway: (event) => served.gateway(event),
      async console(request, response): Promise<void> {
        pages ??= import('#console/server/console.ts').then(({ createConsole }) =>
          createConsole({
            options,
            url,
            changes,
            reload,
            compilation: () => served.compilation,
            withRuntime: (work) => served.withRuntime(work),
          }),
        );
        (await pages)(request, response);
      },
    }).catch(async (error: unknown) => {
      await served.close();
      throw error;
    });
    const { url } = listener;
    const { processes, text } = await served.start(url);
    const stopWatching = await watchProject(options, reload, (error) =>
      console.error(
        `The project could not be reloaded. ${error instanceof CommandError ? error.message : (error as Error).stack}`,
      ),
    );

    onSignal(async () => {
      changes.emit('close');
      await Promise.all([stopWatching(), listener.close()]);
      await served.close();
      runLog.flush();
    });
    return {
      json: { url, processes },
      text: [
        `Serving ${compilation.project.name}, with its console, at ${url}`,
        text,
        'Saved changes are picked up. Ctrl+C stops.',
      ].join('\n\n'),
    };
  },
} satisfies Command<{ readonly port: number }>;

/** `npm start` forwards Ctrl+C, so one press arrives twice. Only a later press aborts the shutdown. */
function onSignal(close: () => Promise<void>): void {
  let since: number | undefined;
  const stop = (): void => {
    if (since === undefined) void close().then(() => process.exit(0));
    since ??= Date.now();
    if (Date.now() - since > 1000) process.exit(1);
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
}
