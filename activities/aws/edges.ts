import { indexBy, present, unique } from '../../model/collections.js';
import type { Resource } from '../../model/resource.js';
import { type Place, resolveEdges } from '../edges.js';
import type { Listed } from './kind.js';

/** Every id that a listing names, whether or not it was listed itself. */
export function referencesOf({ holds = [], needs = [], heldBy = [], parts = [], partOf, madeBy }: Listed): string[] {
  return present([...holds, ...needs, ...heldBy, ...parts, partOf, madeBy]);
}

export function connect(listed: readonly Listed[], searched: ReadonlySet<string>, place: Place): Resource[] {
  const resources = resolveEdges(
    listed.map(({ tags, ...item }) => item),
    searched,
    place,
  );
  placeByNeighbours(resources);
  return resources;
}

/** What has no network of its own counts as lying where it is used, so that a namesake's can be told apart. */
function placeByNeighbours(resources: Resource[]): void {
  const byId = new Map(resources.map((resource) => [resource.id, resource]));
  const holders = indexBy(resources, ({ holds }) => holds);
  const unplaced = resources.filter(({ network }) => !network);
  // Workloads first: a launch template lies where its group does, and the group where its subnets do.
  for (const resource of unplaced.sort((a, b) => Number(b.role === 'workload') - Number(a.role === 'workload'))) {
    const used = [...resource.holds, ...resource.needs].map((id) => byId.get(id));
    const networks = unique(present([...used, ...(holders.get(resource.id) ?? [])].map((other) => other?.network)));
    if (networks.length === 1) resource.network = networks[0];
  }
}
