import type { Halt, Observation } from './cluster.js';
import { present } from './collections.js';
import { unwitnessed } from './evidence.js';
import type { Ledger } from './ledger.js';
import type { DeletionRequest } from './request.js';
import type { Inventory } from './resource.js';

/** Why the credentials or the context may be the wrong ones, once a complete listing has shown no sign of the cluster. */
export function doubtAboutSite(
  request: DeletionRequest,
  ledger: Ledger,
  inventory: Inventory,
  observation?: Observation,
): Halt | undefined {
  const halt = unwitnessed(ledger, Boolean(request.aws?.accountId), (observation?.objects.length ?? 0) > 0);
  const blind = inventory.gaps.filter(({ hides }) => !hides).map(({ id }) => id);
  return (
    halt && {
      ...halt,
      reason: present([halt.reason, blind.length > 0 && `or it was missed for want of ${blind.join(', ')}`]).join(', '),
    }
  );
}

/** What was never seen must not pass for what was checked. */
export function platformWarnings({ cluster, deleted }: Ledger, observation: Observation | undefined): string[] {
  if (!cluster) return [];
  const unseen = Object.keys(cluster.created).filter(
    (id) =>
      cluster.created[id]?.managementKinds && !cluster.managementAccount && !deleted.some((entry) => entry.id === id),
  );
  return present([
    ...(observation?.warnings ?? []),
    !cluster.workloadSeen &&
      observation?.workloadGone &&
      `The cluster itself was not read (${observation.workloadGone}). So it is not drained, no PersistentVolume says Retain, and a disk without the cluster's tag is not found.`,
    unseen.length > 0 &&
      `${unseen.join(', ')} is left to the platform, and is not verified: it lies in the management account, which aws.management gives access to.`,
  ]);
}
