import type { Api } from '../api.js';
import { readSecret, type Values } from '../builders/secrets.js';
import { Controller, isDeleting } from '../controllers/controller.js';
import { type DeploymentOptions, startDeployment } from '../controllers/deployment.js';
import type { SeedObjects } from './objects.js';
import { isRefusal, type Provider } from './provider.js';
import type { Services } from './services.js';

export interface ControlPlaneParts {
  /** The seed's. */
  api: Api;
  objects: SeedObjects;
  provider: Provider;
  services: Services;
  /** Whether the shoot's API server answers. */
  isAwake(): Promise<boolean>;
}

/** A pod reads its credentials once, when it starts, and crash-loops from the moment that they are refused. */
export async function startShootCloudController(parts: ControlPlaneParts, options: DeploymentOptions) {
  const { api, objects, provider, services, isAwake } = parts;
  let credentials: Values;

  async function starts(): Promise<boolean> {
    const { config } = provider;
    try {
      const values = await readSecret(api, config ? objects.cloudProviderConfig : objects.cloudprovider);
      credentials = config ? config.parse(values) : values;
      await provider.authenticate(credentials);
      return true;
    } catch {
      return false;
    }
  }

  const labels = { app: 'kubernetes', role: 'cloud-controller-manager' };
  const deployment = await startDeployment(api, objects.cloudController, labels, { ...options, starts });
  const controller = new Controller(async (self) => {
    await self.each((await services.list()).filter(isDeleting), async (service) => {
      if (!(await deployment.isRunning()) || !(await isAwake())) return;
      const used = credentials;
      try {
        await provider.deleteBalancer(used, service);
      } catch (error) {
        if (isRefusal(error) && used === credentials) await deployment.crash();
        throw error;
      }
      await services.release(service);
    });
  });
  const stopLoop = controller.stop.bind(controller);
  return Object.assign(controller, { isRunning: deployment.isRunning, stop: () => stopLoop().then(deployment.stop) });
}
