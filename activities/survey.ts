import { keysOf } from '../model/evidence.js';
import type { Target } from '../model/protocol.js';
import { passesWithTime, RefusalError } from '../model/refusal.js';
import type { Gap, Inventory, Search } from '../model/resource.js';
import { credentialsFor } from './access.js';
import type { OpenCloud } from './cloud.js';

/** Lists the cluster's account, and what the platform made for it in the management account. */
export async function survey(openCloud: OpenCloud, target: Target, search: Search): Promise<Inventory> {
  const inventory = await (await openCloud(target)).survey(search);
  if (!search.management) return inventory;
  const { resources, gaps, managementAccount } = await surveyManagement(openCloud, target, search.management);
  const here = inventory.resources.filter(({ id }) => !resources.some((elsewhere) => elsewhere.id === id));
  return { ...inventory, resources: [...here, ...resources], gaps: [...inventory.gaps, ...gaps], managementAccount };
}

async function surveyManagement(
  openCloud: OpenCloud,
  target: Target,
  search: Search,
): Promise<Omit<Inventory, 'kinds'>> {
  // What fails in that account holds up nothing in the other.
  const confined = ({ id, refusal }: Pick<Gap, 'id' | 'refusal'>): Gap => ({
    id: `management account: ${id}`,
    refusal: { ...refusal, message: `in the management account, ${refusal.message}` },
    endangers: [],
    hides: search.ids,
  });
  try {
    const cloud = await openCloud({ ...target, inManagement: true });
    const { resources, gaps } = await cloud.survey(search);
    const telling = new Set([...search.ids, ...search.sightings]);
    const witnessed =
      credentialsFor(target).management?.accountId || resources.flatMap(keysOf).some((key) => telling.has(key));
    return {
      resources: resources
        .filter(({ id }) => search.ids.includes(id))
        .map((resource) => ({ ...resource, inManagement: true, network: undefined, holds: [], needs: [] })),
      gaps: gaps.map(confined),
      managementAccount: witnessed ? cloud.account : undefined,
    };
  } catch (error) {
    if (!(error instanceof RefusalError) || passesWithTime(error.refusal)) throw error;
    return { resources: [], gaps: [confined({ id: 'credentials', refusal: error.refusal })] };
  }
}
