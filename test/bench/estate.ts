import { ownedBy, standardCluster, volume } from '../sandbox/aws/index.js';
import type { Partitions } from './partitions.js';

const DISKS_PER_PARTITION = 25;
/** With this many, a standard cluster has 500 resources. */
export const DISKS_PER_UNIT = 420;

/** Standard clusters under one name, each with some detached disks. Returns their VPCs. */
export async function buildEstate(partitions: Partitions, name: string, units: number, disksPerUnit = 0) {
  const vpcIds: string[] = [];
  for (let unit = 0; unit < units; unit++) {
    vpcIds.push((await partitions.add((account) => standardCluster(account, name))).vpcId);
  }
  for (let left = units * disksPerUnit; left > 0; left -= DISKS_PER_PARTITION) {
    const length = Math.min(left, DISKS_PER_PARTITION);
    await partitions.add(
      (account) => Promise.all(Array.from({ length }, () => volume(account, { tags: ownedBy(name) }))),
      ['volumes', 'tags'],
    );
  }
  return vpcIds;
}
