import { isDeepStrictEqual } from 'node:util';
import type { Api } from '../api.js';
import { readSecret, writeSecret } from '../builders/secrets.js';
import { allGone, Controller, isDeleting, release } from '../controllers/controller.js';
import { type KubeObject, kinds, type Ref, ref } from '../kinds.js';
import type { ControlPlaneParts } from './cloud-controller.js';
import { EGRESS_SERVICES } from './extension.js';
import { OPERATION, SHOOT_FINALIZER } from './objects.js';
import { isRefusal } from './provider.js';

export interface GardenletParts extends ControlPlaneParts {
  garden: Api;
  shoot: Ref;
  userSecret: Ref;
  wakeEtcd(): Promise<void>;
}

/** The gardenlet, for one Shoot. Each pass takes the deletion as far as it can go. */
export function startGardenlet(parts: GardenletParts) {
  const { garden, api, objects, provider, services } = parts;
  const seedNamespace = ref(kinds.namespace, objects.controlPlane.metadata.namespace!);
  const timing = {
    /** How long it retries before the operation is Failed, and waits for `retry`. */
    giveUpMs: 12 * 3600_000,
    /** How long a user's Service may take before its finalizer is stripped, and its load balancer leaked. */
    stripMs: 5 * 60_000,
  };
  let startedAt: number | undefined;
  let redeployed = false;

  async function copyCredentials(): Promise<void> {
    const credentials = await readSecret(garden, parts.userSecret);
    if (isDeepStrictEqual(credentials, await readSecret(api, objects.cloudprovider))) return;
    await writeSecret(api, objects.cloudprovider, credentials);
    redeployed = false;
  }

  const redeploy = () => api.patch(objects.controlPlane, { metadata: { annotations: { [OPERATION]: 'reconcile' } } });

  async function wake(): Promise<boolean> {
    await parts.wakeEtcd();
    if (!(await api.get(objects.apiServer))!.spec.replicas)
      await api.patch(objects.apiServer, { spec: { replicas: 1 } });
    return parts.isAwake();
  }

  async function cleanServices(): Promise<boolean> {
    const users = (await services.list()).filter(({ metadata }) => !EGRESS_SERVICES.includes(metadata.name));
    for (const service of users) {
      if (!isDeleting(service)) await services.delete(service);
      else if (Date.now() - Date.parse(service.metadata.deletionTimestamp) > timing.stripMs)
        await services.release(service);
    }
    return !users.length;
  }

  /** Tells what it is waiting for. */
  async function advance(): Promise<string | undefined> {
    const namespace = await api.get(seedNamespace);
    if (!namespace) return undefined;
    if (isDeleting(namespace)) return 'Waiting until shoot namespace in Seed has been deleted';
    await copyCredentials();
    const controlPlane = await api.get(objects.controlPlane);
    if (controlPlane) {
      if (!(await wake())) return 'Waiting until Kubernetes API server reports readiness';
      if (!isDeleting(controlPlane)) {
        const pending = !redeployed || controlPlane.metadata.annotations?.[OPERATION];
        if (!redeployed) await redeploy();
        redeployed = true;
        if (pending) return 'Waiting until Shoot control plane has been reconciled';
        if (!(await cleanServices())) return 'Cleaning Kubernetes resources';
        await api.delete(controlPlane);
      }
      return 'Waiting until shoot control plane has been destroyed';
    }
    if (!(await provider.destroy(await readSecret(api, objects.cloudprovider))))
      return 'Destroying shoot infrastructure';
    await allGone(api, await Promise.all([objects.managedResource, ...objects.etcds].map((target) => api.get(target))));
    await api.delete(seedNamespace);
    return 'Deleting shoot namespace in Seed';
  }

  async function report(shoot: KubeObject, state: string, description: string, codes?: string[]): Promise<void> {
    const last = shoot.status.lastOperation;
    if (last.type === 'Delete' && last.state === state && last.description === description) return;
    const lastUpdateTime = new Date().toISOString().replace(/\.\d+/, '');
    const lastErrors = state === 'Processing' ? null : [{ description, codes, lastUpdateTime }];
    const lastOperation = { type: 'Delete', state, description, progress: 50, lastUpdateTime };
    await garden.patchStatus(shoot, { lastOperation, lastErrors });
  }

  async function remove(shoot: KubeObject): Promise<void> {
    startedAt ??= Date.now();
    const unlessLate = (state: string) => (Date.now() - startedAt! > timing.giveUpMs ? 'Failed' : state);
    const waiting = await advance().catch(async (error) => {
      // Gardener does not retry what only the user can mend.
      if (isRefusal(error)) await report(shoot, 'Failed', error.message, ['ERR_INFRA_UNAUTHENTICATED']);
      else await report(shoot, unlessLate('Error'), error.message);
      throw error;
    });
    await (waiting ? report(shoot, unlessLate('Processing'), waiting) : release(garden, shoot, SHOOT_FINALIZER));
  }

  /** `retry` acts only on a Failed operation, and `reconcile` only on any other. The wrong one just stays. */
  async function reconcile(shoot: KubeObject): Promise<void> {
    const failed = shoot.status.lastOperation.state === 'Failed';
    const asked = shoot.metadata.annotations?.[OPERATION] === (failed ? 'retry' : 'reconcile');
    if (asked) {
      await garden.patch(shoot, { metadata: { annotations: { [OPERATION]: null } } });
      if (failed) startedAt = undefined;
      redeployed = false;
    }
    if (failed && !asked) return;
    if (isDeleting(shoot)) await remove(shoot);
    else if (asked) await copyCredentials().then(redeploy);
  }

  const controller = new Controller(async (self) => self.each([await garden.get(parts.shoot)], reconcile));
  return Object.assign(controller, { timing });
}
