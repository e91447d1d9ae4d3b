import type { Api } from '../api.js';
import { type Kind, type KubeObject, kinds, type Ref, ref } from '../kinds.js';
import { allGone, Controller, isDeleting, release } from './controller.js';

export const CLUSTER_FINALIZER = 'cluster.cluster.x-k8s.io';
export const MACHINE_FINALIZER = 'machine.cluster.x-k8s.io';
export const CLUSTER_LABEL = 'cluster.x-k8s.io/cluster-name';

export const isPaused = ({ metadata, spec }: KubeObject): boolean =>
  spec?.paused || 'cluster.x-k8s.io/paused' in (metadata.annotations ?? {});

export const childrenOf = (api: Api, { metadata: { name, namespace } }: Ref, kind: Kind) =>
  api.list(kind, { namespace, labelSelector: `${CLUSTER_LABEL}=${name}` });

export interface CoreOptions {
  cluster: Ref;
  /** What the Cluster refers to, in the order of deletion: the control plane, then the infrastructure. */
  providerObjects: Ref[];
  /** AWSMachine, unless given. */
  machineKind?: Kind;
  /** The workload's own controllers ran on those machines. */
  onMachinesGone?(): void;
}

/** Cluster API's core, for one Cluster. It also stands in for the garbage collector, which takes the Secret. */
export function startClusterApi(api: Api, options: CoreOptions) {
  const { cluster: target, providerObjects, machineKind = kinds.awsMachine, onMachinesGone } = options;
  const { name, namespace } = target.metadata;

  async function deleteMachine(machine: KubeObject): Promise<void> {
    const infrastructure = await api.get(ref(machineKind, machine.spec.infrastructureRef.name, namespace));
    if (await allGone(api, [infrastructure])) await release(api, machine, MACHINE_FINALIZER);
  }

  async function deleteCluster(cluster: KubeObject, machines: KubeObject[]): Promise<void> {
    if (cluster.status?.phase !== 'Deleting') await api.patchStatus(cluster, { phase: 'Deleting' });
    if (!(await allGone(api, machines))) return;
    onMachinesGone?.();
    for (const object of providerObjects) if (!(await allGone(api, [await api.get(object)]))) return;
    await api.delete(ref(kinds.secret, `${name}-kubeconfig`, namespace));
    await release(api, cluster, CLUSTER_FINALIZER);
  }

  return new Controller(async (self) => {
    const cluster = await api.get(target);
    if (!cluster || isPaused(cluster)) return;
    const machines = await childrenOf(api, cluster, { apiVersion: target.apiVersion, kind: 'Machine' });
    await self.each(machines.filter(isDeleting), deleteMachine);
    await self.each([cluster].filter(isDeleting), () => deleteCluster(cluster, machines));
  });
}
