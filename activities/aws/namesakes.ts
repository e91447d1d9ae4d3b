import { present } from '../../model/collections.js';
import { isRefusal, unlessGone } from '../../model/refusal.js';
import { idsOf } from './kind.js';
import { kindNamed } from './kinds/index.js';
import { listByIds } from './listing.js';
import { type Aws, fewAtOnce, inRegion } from './session.js';
import { taggedForCluster } from './tag-index.js';

/** A cluster has at least one of these. A disk or a snapshot may be all that is left of one, or a copy. */
const SIGNS_OF_A_CLUSTER = ['vpc', 'security-group', 'instance'];

const answers = new WeakMap<Aws, string | undefined>();

/** Why a cluster of this name cannot be ruled out in the account's other regions. Asked once for each session. */
export async function rivalElsewhere(aws: Aws): Promise<string | undefined> {
  if (!answers.has(aws)) answers.set(aws, await unlessDenied('the other regions', searchRegions(aws)));
  return answers.get(aws);
}

async function searchRegions(aws: Aws): Promise<string | undefined> {
  const { Regions = [] } = await aws.ec2.describeRegions({});
  const others = present(Regions.map(({ RegionName }) => RegionName !== aws.region && RegionName)).sort();
  const rivals = await fewAtOnce().map(others, (region) => unlessDenied(region, search(inRegion(aws, region))));
  return present(rivals)[0];
}

async function search(aws: Aws): Promise<string | undefined> {
  const tagged = idsOf((await taggedForCluster(aws)).filter(({ marks }) => marks.owned));
  const signs = SIGNS_OF_A_CLUSTER.map(kindNamed).map(async (kind) =>
    idsOf(
      await listByIds(
        aws,
        kind,
        tagged.filter((id) => kind.idPattern?.test(id)),
      ),
    ),
  );
  const clusters = (
    aws.skippedServices.includes('eks') ? [] : aws.tagNames.filter((name) => /^[\w-]+$/.test(name))
  ).map(async (name) => (await unlessGone(aws.eks.describeCluster({ name })))?.cluster?.arn);
  const [sign] = present((await Promise.all([...signs, ...clusters])).flat());
  return sign && `a cluster of that name also lives in ${aws.region} (${sign})`;
}

async function unlessDenied(where: string, searching: Promise<string | undefined>): Promise<string | undefined> {
  try {
    return await searching;
  } catch (error) {
    if (!isRefusal(error, 'permission', 'needs-person')) throw error;
    return `${where} cannot be searched for a namesake: ${error.message}`;
  }
}
