import { randomUUID } from 'node:crypto';
import type { Api } from '../api.js';
import { FINALIZER } from '../controllers/cloud-controller.js';
import { release } from '../controllers/controller.js';
import { type KubeObject, kinds } from '../kinds.js';

/** A shoot's LoadBalancer Services. */
export interface Services {
  create(manifest: KubeObject): Promise<KubeObject>;
  list(): Promise<KubeObject[]>;
  delete(service: KubeObject): Promise<void>;
  release(service: KubeObject): Promise<void>;
}

export const servicesIn = (api: Api): Services => ({
  create: (manifest) =>
    api.create({
      ...manifest,
      metadata: { ...manifest.metadata, finalizers: [FINALIZER] },
      status: { loadBalancer: { ingress: [{ hostname: `${manifest.metadata.name}.example.invalid` }] } },
    }),
  list: async () => (await api.list(kinds.service)).filter(({ spec }) => spec.type === 'LoadBalancer'),
  delete: (service) => api.delete(service),
  release: (service) => release(api, service, FINALIZER),
});

/** For a shoot whose API server only its own control plane can reach. */
export function servicesInMemory(): Services {
  const services = new Set<KubeObject>();
  return {
    async create(manifest) {
      const service = { ...manifest, metadata: { ...manifest.metadata, uid: randomUUID() } };
      services.add(service);
      return service;
    },
    list: async () => [...services],
    async delete({ metadata }) {
      metadata.deletionTimestamp ??= new Date().toISOString();
    },
    release: async (service) => void services.delete(service),
  };
}
