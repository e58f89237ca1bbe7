import type { Manifest } from '#model/manifest.ts';
import { consoleUrl, machineArnPrefix } from '#platform/aws/console.ts';
import { processUrls } from '#runs/urls.ts';

/** A deployed process's URLs, schedules and link to the AWS console. */
interface PublishedProcess {
  readonly name: string;
  readonly rest?: string;
  readonly soap?: string;
  readonly route?: string;
  readonly schedules: readonly string[];
  readonly console: string;
}

export function publishedProcesses(manifest: Manifest, url: string): PublishedProcess[] {
  return Object.values(manifest.processes).map((process) => {
    const paths = processUrls(manifest, process);
    return {
      name: process.name,
      ...(paths && { rest: url + paths.rest, soap: url + paths.soap }),
      ...(paths?.route && { route: `${paths.route.method} ${url}${paths.route.path}` }),
      schedules: process.triggers.flatMap((each) =>
        each.kind === 'schedule' ? `${each.expression} ${each.timezone}` : [],
      ),
      console: consoleUrl(machineArnPrefix(manifest.environment) + process.machine),
    };
  });
}

export function describePublished({ name, schedules, ...links }: PublishedProcess): string {
  const rows = [...schedules.map((each) => ['schedule', each] as const), ...Object.entries(links)];
  return [name, ...rows.map(([label, text]) => `  ${label.padEnd(9)}${text}`)].join('\n');
}
