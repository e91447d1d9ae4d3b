import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { listenOnLoopback } from '../loopback.js';
import { groupOf, type Kind, type KubeObject } from './kinds.js';

/** How a Cluster or a Machine of that API version names its provider's object. */
export function providerRef(apiVersion: string, target: Kind, name: string, namespace?: string) {
  return apiVersion.endsWith('/v1beta1')
    ? { apiVersion: target.apiVersion, kind: target.kind, name, namespace }
    : { apiGroup: groupOf(target), kind: target.kind, name };
}

function convert(object: KubeObject, apiVersion: string): KubeObject {
  const converted = { ...structuredClone(object), apiVersion } as KubeObject;
  for (const field of ['infrastructureRef', 'controlPlaneRef']) {
    const from = object.spec?.[field];
    if (!from) continue;
    const target = { apiVersion: from.apiVersion ?? `${from.apiGroup}/v1beta2`, kind: from.kind };
    converted.spec[field] = providerRef(apiVersion, target, from.name, object.metadata.namespace);
  }
  return converted;
}

/** Cluster API's conversion webhook. Without it, an object would keep one version's shape under the other's name. */
export async function startConversionWebhook(tls: { cert: string; key: string }) {
  const server = createServer(tls, async (message, response) => {
    try {
      const { request, ...review } = (await json(message)) as any;
      const convertedObjects = request.objects.map((object: KubeObject) => convert(object, request.desiredAPIVersion));
      const answer = { uid: request.uid, result: { status: 'Success' }, convertedObjects };
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response: answer }));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  server.keepAliveTimeout = 0;
  const address = await listenOnLoopback(server);
  const url = `https://${address}`;
  return {
    conversion: {
      strategy: 'Webhook',
      webhook: { conversionReviewVersions: ['v1'], clientConfig: { url, caBundle: btoa(tls.cert) } },
    },
    stop: async () => server.close().closeAllConnections(),
  };
}
