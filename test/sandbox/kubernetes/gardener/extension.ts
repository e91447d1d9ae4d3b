import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { readSecret, secretData, type Values, writeSecret } from '../builders/secrets.js';
import { Controller, isDeleting, release } from '../controllers/controller.js';
import { type ControlPlaneParts, startShootCloudController } from './cloud-controller.js';
import { extensionFinalizer, OPERATION } from './objects.js';
import type { Provider } from './provider.js';

export const EGRESS_SERVICES = ['allow-tcp-egress', 'allow-udp-egress'];

const checksum = (values: Values) => createHash('sha256').update(JSON.stringify(values)).digest('hex');

function render(provider: Provider, credentials: Values, replicas: number) {
  const config = provider.config?.render(credentials);
  const annotations = {
    ...(config && { 'checksum/secret-cloud-provider-config': checksum(config) }),
    'checksum/secret-cloudprovider': checksum(credentials),
  };
  return { config, annotations, replicas };
}

/** Creates the ControlPlane, with what the provider's extension makes for it, and starts their controllers. */
export async function startExtension(parts: ControlPlaneParts, options: { replicas: number; revertsEdits: boolean }) {
  const { api, objects, provider, services, isAwake } = parts;
  const finalizer = extensionFinalizer(provider.type);
  let desired = render(provider, await readSecret(api, objects.cloudprovider), options.replicas);

  await api.create({
    ...objects.controlPlane,
    metadata: { ...objects.controlPlane.metadata, finalizers: [finalizer] },
    spec: { type: provider.type, region: provider.region, secretRef: objects.cloudprovider.metadata },
  });
  if (desired.config) await api.create({ ...objects.cloudProviderConfig, data: secretData(desired.config) });
  const cloud = await startShootCloudController(parts, desired);

  async function apply(): Promise<void> {
    const { config, annotations, replicas } = desired;
    if (config && !isDeepStrictEqual(await readSecret(api, objects.cloudProviderConfig), config)) {
      await writeSecret(api, objects.cloudProviderConfig, config);
    }
    await api.patch(objects.cloudController, { spec: { replicas, template: { metadata: { annotations } } } });
  }

  const extension = new Controller(async (self) =>
    self.each([await api.get(objects.controlPlane)], async (controlPlane) => {
      // The deadlock: from here on it is never reconciled, so the second copy of the credentials stays as it is.
      if (isDeleting(controlPlane)) {
        if (!(await isAwake())) return;
        const egress = (await services.list()).filter(({ metadata }) => EGRESS_SERVICES.includes(metadata.name));
        for (const service of egress) if (!isDeleting(service)) await services.delete(service);
        if (!egress.length) await release(api, controlPlane, finalizer);
      } else if (controlPlane.metadata.annotations?.[OPERATION] === 'reconcile') {
        const { replicas } = (await api.get(objects.apiServer))!.spec;
        desired = render(provider, await readSecret(api, objects.cloudprovider), Math.min(replicas, 1));
        await apply();
        await api.patch(controlPlane, { metadata: { annotations: { [OPERATION]: null } } });
      }
    }),
  );
  if (!options.revertsEdits) return { extension, cloud, resourceManager: undefined };

  const { name, namespace } = objects.managedResource.metadata;
  await api.create({ ...objects.managedResource, spec: { class: 'seed', secretRefs: [{ name }] } });
  const origin = { metadata: { annotations: { 'resources.gardener.cloud/origin': `${namespace}/${name}` } } };
  if (desired.config) await api.patch(objects.cloudProviderConfig, origin);
  await api.patch(objects.cloudController, origin);
  const resourceManager = new Controller(async (self) =>
    self.each([await api.get(objects.managedResource)], async ({ metadata }) => {
      if (metadata.annotations?.['resources.gardener.cloud/ignore'] !== 'true') await apply();
    }),
  );
  return { extension, cloud, resourceManager };
}
