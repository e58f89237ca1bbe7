import { CloudFormationClient, paginateDescribeStacks } from '@aws-sdk/client-cloudformation';
import { OWNER_TAGS } from '#host/deployed-names.ts';
import type { Manifest } from '#model/manifest.ts';
import { prefixOf } from '#model/resources.ts';
import { type CheckVerdict, type Finding, failed, ok, runCheck, warning } from './finding.ts';

interface Deployed {
  readonly project: string;
  readonly environment: string;
  readonly prefix: string;
}

/**
 * Checks that no other environment in the region can have a resource with the name of one of ours. If both are deployed
 * already, it only warns, so that they can still be updated.
 */
export function checkNameClashes({ project, prefix, environment }: Manifest): Promise<Finding[]> {
  return runCheck('names', async () => {
    const all = await deployedIn(environment.region);
    const others = all.filter((each) => each.project !== project || each.environment !== environment.name);
    const verdicts = others.flatMap((other): CheckVerdict[] => {
      const [short = '', long = ''] = [prefix, other.prefix].sort((a, b) => a.length - b.length);
      if (!`${long}-`.startsWith(`${short}-`)) return [];
      const whose = `The project ${other.project} is deployed here as ${other.environment}`;
      const remedy = 'Give this project or environment another name, or use another account or region.';
      if (short === long) return [failed(`${whose}, in the same stacks, which this deploy would replace. ${remedy}`)];
      const overlap = `${whose}, and names that begin with ${long}- could be its or this environment's.`;
      return [others.length < all.length ? warning(overlap) : failed(`${overlap} ${remedy}`)];
    });
    return verdicts.length > 0 ? verdicts : ok(`No other environment has names that begin with ${prefix}-.`);
  });
}

/** A destroyed environment counts, since its data stack is left. */
async function deployedIn(region: string | undefined): Promise<Deployed[]> {
  const found = new Map<string, Deployed>();
  for await (const { Stacks = [] } of paginateDescribeStacks({ client: new CloudFormationClient({ region }) }, {})) {
    for (const { Tags = [] } of Stacks) {
      const tag = (key: string): string | undefined => Tags.find(({ Key }) => Key === key)?.Value;
      const [project, environment] = [tag(OWNER_TAGS.project), tag(OWNER_TAGS.environment)];
      if (!project || !environment) continue;
      found.set(`${environment} ${project}`, { project, environment, prefix: prefixOf(project, environment) });
    }
  }
  return [...found.values()];
}
