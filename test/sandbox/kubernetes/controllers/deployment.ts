import { uniqueName } from '../../aws/builders/tags.js';
import type { Api } from '../api.js';
import { CONTAINERS, condition } from '../builders/objects.js';
import { type KubeObject, kinds, type Ref } from '../kinds.js';
import { waitFor } from '../wait.js';
import { Controller } from './controller.js';

const annotationsOf = (object: { metadata: Record<string, any> }) => JSON.stringify(object.metadata.annotations ?? {});

const podStatus = (ready: boolean) => ({
  phase: 'Running',
  conditions: [condition('Ready', ready, ready ? '' : 'ContainersNotReady')],
  containerStatuses: CONTAINERS.map((container) => ({
    ...container,
    imageID: '',
    ready,
    restartCount: ready ? 0 : 12,
    state: ready ? { running: {} } : { waiting: { reason: 'CrashLoopBackOff' } },
  })),
});

const isReady = (pod: KubeObject): boolean => pod.status.containerStatuses?.[0]?.ready ?? false;

export interface DeploymentOptions {
  replicas?: number;
  /** The pods'. */
  annotations?: Record<string, string>;
  /** What a new pod does first. If it answers false, the pod crash-loops. */
  starts?(): Promise<boolean>;
}

/** Creates a Deployment, and does for it what the deployment controller and the kubelet would. It runs one pod. */
export async function startDeployment(
  api: Api,
  target: Ref,
  labels: Record<string, string>,
  options: DeploymentOptions = {},
) {
  const { replicas: initialReplicas = 1, annotations, starts = async () => true } = options;
  const { name, namespace } = target.metadata;
  const labelSelector = Object.entries(labels)
    .map((label) => label.join('='))
    .join();
  const pods = () => api.list(kinds.pod, { namespace, labelSelector });

  async function reconcile(deployment: KubeObject): Promise<void> {
    const { replicas, template } = deployment.spec;
    let current: KubeObject | undefined;
    for (const pod of await pods()) {
      if (replicas > 0 && annotationsOf(pod) === annotationsOf(template)) current = pod;
      else await api.delete(pod);
    }
    if (replicas > 0) {
      const metadata = { ...template.metadata, name: uniqueName(`${name}-`), namespace };
      current ??= await api.create({ ...kinds.pod, metadata, spec: template.spec, status: podStatus(await starts()) });
    }
    const ready = current && isReady(current) ? replicas : 0;
    const { status, metadata } = deployment;
    if ((status.readyReplicas ?? 0) === ready && status.observedGeneration === metadata.generation) return;
    await api.patchStatus(deployment, {
      observedGeneration: metadata.generation,
      replicas,
      updatedReplicas: replicas,
      readyReplicas: ready,
      availableReplicas: ready,
      unavailableReplicas: replicas - ready,
    });
  }

  const template = { metadata: { labels, annotations }, spec: { containers: CONTAINERS } };
  const spec = { replicas: initialReplicas, selector: { matchLabels: labels }, template };
  await reconcile(await api.create({ ...target, metadata: { name, namespace, labels }, spec }));
  const controller = new Controller(async (self) => self.each([await api.get(target)], reconcile));
  const waitUntilReady = (replicas: number) =>
    waitFor(`${name} to settle`, async () => ((await api.get(target))!.status.readyReplicas ?? 0) === replicas);

  async function crash(): Promise<void> {
    for (const pod of await pods()) await api.patchStatus(pod, podStatus(false));
  }

  return {
    crash,
    isRunning: async () => (await api.get(target))?.spec.replicas > 0 && (await pods()).some(isReady),
    async scale(replicas: number) {
      await api.patch(target, { spec: { replicas } });
      await waitUntilReady(replicas);
    },
    /** Lasts as long as the pod: until it is deleted, or the template's annotations change. */
    async crashLoop() {
      await crash();
      await waitUntilReady(0);
    },
    stop: () => controller.stop(),
  };
}
