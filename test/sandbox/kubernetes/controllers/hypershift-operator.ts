import type { Account } from '../../aws/index.js';
import type { Api } from '../api.js';
import { type KubeObject, kinds, type Ref, ref } from '../kinds.js';
import { filter, terminated } from './aws-calls.js';
import { CONTROL_PLANE_FINALIZER, controlPlaneNamespaceOf, hasValidIdentity } from './control-plane-operator.js';
import { allGone, Controller, holds, isDeleting, release } from './controller.js';

export const HOSTED_CLUSTER_FINALIZER = 'hypershift.openshift.io/finalizer';
export const OPERATOR_FINALIZER = 'hypershift.openshift.io/hypershift-operator-finalizer';

export interface OperatorOptions {
  hostedCluster: Ref;
  account: Account;
  managementAccount: Account;
  instanceIds: string[];
  /** What the control plane operator does last, if it can. */
  onControlPlaneDeleted(): Promise<unknown>;
  stripAfterMs: number;
}

/** Rejects the connections that stand in the way, which leaves their endpoints in the customer's account. */
async function deleteEndpointService({ clients: { ec2 } }: Account, ServiceId: string): Promise<boolean> {
  const { Unsuccessful } = await ec2.deleteVpcEndpointServiceConfigurations({ ServiceIds: [ServiceId] });
  const code = Unsuccessful?.[0]?.Error?.Code;
  if (!code || code.endsWith('NotFound')) return true;
  const { VpcEndpointConnections = [] } = await ec2.describeVpcEndpointConnections(filter('service-id', ServiceId));
  const open = VpcEndpointConnections.filter(({ VpcEndpointState }) => String(VpcEndpointState) === 'available');
  const VpcEndpointIds = open.map(({ VpcEndpointId }) => VpcEndpointId!);
  if (open.length) await ec2.rejectVpcEndpointConnections({ ServiceId, VpcEndpointIds });
  return false;
}

/** The HyperShift operator, for one HostedCluster. Its `stripAfterMs` may be changed at any time. */
export function startHyperShiftOperator(api: Api, options: OperatorOptions) {
  const { hostedCluster, account, managementAccount, instanceIds, onControlPlaneDeleted, stripAfterMs } = options;
  const namespace = controlPlaneNamespaceOf(hostedCluster);
  const endpointServices = () => api.list(kinds.awsEndpointService, { namespace });
  let nodesGone = false;

  async function deleteService(object: KubeObject): Promise<void> {
    const serviceId = object.status.endpointServiceName.split('.').at(-1);
    if (await deleteEndpointService(managementAccount, serviceId)) await release(api, object, OPERATOR_FINALIZER);
  }

  async function deleteCluster(cluster: KubeObject): Promise<void> {
    const valid = hasValidIdentity(cluster);
    // Without an identity it abandons the machines, and their instances run on.
    nodesGone ||= !valid || (await terminated(account, instanceIds));
    if (!nodesGone) return;

    const objects = await endpointServices();
    for (const object of objects.filter(isDeleting)) {
      const waited = Date.now() - Date.parse(object.metadata.deletionTimestamp);
      if (!valid || waited >= operator.stripAfterMs) await release(api, object, CONTROL_PLANE_FINALIZER);
    }
    if (!(await allGone(api, objects))) return;

    const home = await api.get(ref(kinds.namespace, namespace));
    if (valid && home && !isDeleting(home)) await onControlPlaneDeleted();
    if (!(await allGone(api, [home]))) return;
    await api.delete(ref(kinds.secret, `${cluster.metadata.name}-admin-kubeconfig`, cluster.metadata.namespace));
    await release(api, cluster, HOSTED_CLUSTER_FINALIZER);
  }

  const controller = new Controller(async (self) => {
    const cluster = await api.get(hostedCluster);
    if (cluster && isDeleting(cluster)) await self.each([cluster], deleteCluster);
    const pending = (await endpointServices()).filter((o) => isDeleting(o) && holds(o, OPERATOR_FINALIZER));
    await self.each(pending, deleteService);
  });
  const operator: Controller & { stripAfterMs: number } = Object.assign(controller, { stripAfterMs });
  return operator;
}
