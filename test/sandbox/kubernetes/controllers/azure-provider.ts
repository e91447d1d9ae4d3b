import { type Client, nameOf, type Subscription, types } from '../../azure/index.js';
import type { Api } from '../api.js';
import { condition } from '../builders/objects.js';
import { readSecret } from '../builders/secrets.js';
import { POLICY } from '../builders/service-operator.js';
import { type KubeObject, kinds, type Ref, ref } from '../kinds.js';
import { isPending, providerFinalizer } from './aws-provider.js';
import { childrenOf, isPaused } from './cluster-api.js';
import { allGone, Controller, release } from './controller.js';

/** The Azure provider, for one Cluster. It leaves the group and the VNet to Azure Service Operator. */
export function startAzureProvider(
  api: Api,
  subscription: Subscription,
  targets: { cluster: Ref; infrastructure: Ref },
) {
  const { namespace } = targets.cluster.metadata;
  const groups = () => childrenOf(api, targets.cluster, kinds.asoResourceGroup);
  const managesGroup = async () => (await groups()).some(({ metadata }) => metadata.annotations[POLICY] === 'manage');

  async function login({ spec }: KubeObject): Promise<Client> {
    const identity = (await api.get(ref(kinds.azureClusterIdentity, spec.identityRef.name, namespace)))!.spec;
    const { clientSecret } = await readSecret(api, ref(kinds.secret, identity.clientSecret.name, namespace));
    const ids = { tenantId: identity.tenantID, clientId: identity.clientID, subscriptionId: spec.subscriptionID };
    return subscription.clientFor({ ...ids, clientSecret: clientSecret! });
  }

  async function deleteMachine(machine: KubeObject, cluster: KubeObject, infrastructure: KubeObject): Promise<void> {
    // It saves itself the work when the whole group is about to go.
    if (!(cluster.metadata.deletionTimestamp && (await managesGroup()))) {
      const client = await login(infrastructure);
      const vmId: string = machine.spec.providerID.replace('azure://', '');
      const sibling = (type: string, suffix: string) =>
        `${vmId.split('/providers/')[0]}/providers/${type}/${nameOf(vmId)}${suffix}`;
      for (const id of [vmId, sibling(types.nic, '-nic'), sibling(types.disk, '_OSDisk')]) await client.delete(id);
    }
    await release(api, machine, providerFinalizer(machine));
  }

  async function deleteCluster(object: KubeObject): Promise<void> {
    const remaining = await groups();
    if (!(await allGone(api, remaining))) {
      const { status, message } = remaining[0]!.status.conditions[0];
      if (status === 'True' || object.status.conditions?.[0].message === message) return;
      await api.patchStatus(object, {
        conditions: [condition('ResourceGroupReady', false, 'DeletionFailed', message)],
      });
    } else if (await allGone(api, await childrenOf(api, targets.cluster, kinds.asoVirtualNetwork))) {
      await api.delete(ref(kinds.secret, `${object.metadata.name}-aso-secret`, namespace));
      await release(api, object, providerFinalizer(object));
    }
  }

  return new Controller(async (self) => {
    const [cluster, infrastructure] = [await api.get(targets.cluster), await api.get(targets.infrastructure)];
    if (!cluster || !infrastructure || isPaused(cluster)) return;
    const machines = (await childrenOf(api, cluster, kinds.azureMachine)).filter(isPending);
    await self.each(machines, (machine) => deleteMachine(machine, cluster, infrastructure));
    await self.each([infrastructure].filter(isPending), deleteCluster);
  });
}
