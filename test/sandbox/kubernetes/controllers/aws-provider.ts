import type { Account } from '../../aws/index.js';
import type { Api } from '../api.js';
import { condition } from '../builders/objects.js';
import { type KubeObject, kinds, type Ref } from '../kinds.js';
import { codeOf, terminated } from './aws-calls.js';
import { deleteInfrastructure } from './aws-provider-teardown.js';
import { childrenOf, isPaused } from './cluster-api.js';
import { Controller, holds, isDeleting, release } from './controller.js';

/** `awscluster.infrastructure.cluster.x-k8s.io`, and so on. */
export const providerFinalizer = ({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>) =>
  `${kind.toLowerCase()}.${apiVersion.split('/')[0]}`;

export const isPending = (object: KubeObject) =>
  isDeleting(object) && !isPaused(object) && holds(object, providerFinalizer(object));

/** The AWS provider, for one Cluster and its AWSCluster or AWSManagedControlPlane. */
export function startAwsProvider(api: Api, account: Account, targets: { cluster: Ref; infrastructure: Ref }) {
  async function deleteMachine(machine: KubeObject): Promise<void> {
    // It waits for an owner even during deletion, so an orphan keeps its finalizer and its instance for ever.
    if (!machine.metadata.ownerReferences?.some(({ kind }: Ref) => kind === 'Machine')) return;
    if (await terminated(account, [machine.spec.instanceID])) await release(api, machine, providerFinalizer(machine));
  }

  async function deleteCluster(object: KubeObject): Promise<void> {
    const tagName = object.spec.eksClusterName ?? targets.cluster.metadata.name;
    try {
      if (!(await deleteInfrastructure(account, tagName, object.spec.network.vpc.id))) return;
    } catch (error) {
      const message = `${codeOf(error)}: ${(error as Error).message}`;
      if (object.status?.conditions?.[0]?.message !== message) {
        const conditions = [condition('Ready', false, 'DeletingFailed', message)];
        await api.patchStatus(object, { ready: false, conditions });
      }
      throw error;
    }
    await release(api, object, providerFinalizer(object));
  }

  return new Controller(async (self) => {
    const cluster = await api.get(targets.cluster);
    if (!cluster || isPaused(cluster)) return;
    await self.each((await childrenOf(api, cluster, kinds.awsMachine)).filter(isPending), deleteMachine);
    const infrastructure = await api.get(targets.infrastructure);
    if (infrastructure && isPending(infrastructure)) await self.each([infrastructure], deleteCluster);
  });
}
