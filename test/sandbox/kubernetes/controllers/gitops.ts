import type { Api } from '../api.js';
import { serviceManifest } from '../builders/objects.js';
import type { Ref } from '../kinds.js';
import { Controller } from './controller.js';

/** Puts each LoadBalancer Service back as soon as it has gone, and counts how often. */
export function startGitOps({ api }: { api: Api }, services: Ref[]) {
  const state = { recreated: 0 };
  const controller: Controller & typeof state = Object.assign(
    new Controller(async () => {
      for (const service of services) {
        if (await api.get(service)) continue;
        await api.create(serviceManifest(service.metadata.name, service.metadata.namespace));
        controller.recreated++;
      }
    }),
    state,
  );
  return controller;
}
