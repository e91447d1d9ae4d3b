import { indexBy, present, unique } from '../../model/collections.js';
import type { Resource } from '../../model/resource.js';
import type { Listed } from './kind.js';

interface Place {
  account: string;
  region: string;
}

/** Every id that a listing names, whether or not it was listed itself. */
export function referencesOf({ holds = [], needs = [], heldBy = [], parts = [], partOf, madeBy }: Listed): string[] {
  return present([...holds, ...needs, ...heldBy, ...parts, partOf, madeBy]);
}

/** Turns listings into records whose edges all point the same way, at resources that exist. */
export function connect(
  listed: readonly Listed[],
  searched: ReadonlySet<string>,
  { account, region }: Place,
): Resource[] {
  const known = new Map(listed.flatMap(({ id, aliases = [] }) => present([...aliases, id]).map((name) => [name, id])));
  const resolve = (references: (string | undefined)[] = []): string[] =>
    unique(present(references.map((reference) => reference && known.get(reference))));
  const heldFromAfar = indexBy(listed, ({ heldBy }) => resolve(heldBy));
  const parents = indexBy(listed, ({ parts }) => resolve(parts));
  const bootDisks = new Set(listed.map(({ bootDiskId }) => bootDiskId));

  const resources = listed.map((item): Resource => {
    const { tags, heldBy, parts, bootDiskId, aliases, sides, detail, ...facts } = item;
    const side = sides?.find((network) => network && searched.has(network));
    const partOf = resolve([item.partOf])[0] ?? parents.get(item.id)?.[0]?.id;
    return {
      ...facts,
      account,
      region,
      network: side ?? item.network,
      holds: resolve([...(item.holds ?? []), side, ...(heldFromAfar.get(item.id) ?? []).map(({ id }) => id)]),
      needs: resolve(item.needs),
      partOf,
      orphan: (item.partOf !== undefined && partOf === undefined) || undefined,
      bootDisk: bootDisks.has(item.id) || undefined,
    };
  });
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
