import { type Api, pathOf } from '../api.js';
import { isUnavailable } from '../builders/faults.js';
import { kinds, ref } from '../kinds.js';
import { allGone, Controller, isDeleting } from './controller.js';

const CONTENTS = [kinds.deployment, kinds.pod, kinds.secret, kinds.service, kinds.awsEndpointService];

/** The namespace controller, for one namespace. `cleanUp` is what the finalizers of its contents would wait for. */
export const startNamespaceController = (api: Api, name: string, cleanUp: () => Promise<unknown>) =>
  new Controller(async (self) => {
    const namespace = await api.get(ref(kinds.namespace, name));
    if (!namespace || !isDeleting(namespace)) return;
    await self.each([namespace], async () => {
      const contents = await Promise.all(CONTENTS.map((kind) => api.list(kind, { namespace: name })));
      if (!(await allGone(api, contents.flat()))) return;
      await cleanUp();
      // It cannot tell that a namespace is empty while some API does not answer.
      if ((await api.list(kinds.apiService)).some(isUnavailable)) return;
      await api.send('PUT', `${pathOf(namespace)}/finalize`, { ...namespace, spec: { finalizers: [] } });
    });
  });
