import { type KubeObject, kinds, ref } from '../kinds.js';
import { type Access, renderKubeconfig, unreachableCluster } from '../kubeconfig.js';

export const CONTAINERS = [{ name: 'main', image: 'example.invalid/main' }];

export const serviceManifest = (name: string, namespace = 'default'): KubeObject => ({
  ...ref(kinds.service, name, namespace),
  spec: { type: 'LoadBalancer', selector: { app: name }, ports: [{ port: 80 }] },
});

export const ingressManifest = (name: string, namespace = 'default'): KubeObject => ({
  ...ref(kinds.ingress, name, namespace),
  spec: { ingressClassName: 'alb', defaultBackend: { service: { name, port: { number: 80 } } } },
});

export const gatewayManifest = (name: string, namespace = 'default'): KubeObject => ({
  ...ref(kinds.gateway, name, namespace),
  spec: { gatewayClassName: 'alb', listeners: [{ name: 'http', protocol: 'HTTP', port: 80 }] },
});

/** The `data` of a Secret that holds a workload's kubeconfig. Without a workload, nothing answers there. */
export const kubeconfigData = async (key: string, contextName: string, workload?: Access) => ({
  [key]: btoa(renderKubeconfig({ [contextName]: workload ?? (await unreachableCluster()) })),
});

export const condition = (type: string, status: boolean, reason: string, message = '') => ({
  type,
  status: status ? 'True' : 'False',
  reason,
  message,
  lastTransitionTime: new Date().toISOString().replace(/\.\d+/, ''),
});

export const ownerRef = ({ apiVersion, kind, metadata: { name, uid } }: KubeObject) => ({
  apiVersion,
  kind,
  name,
  uid,
});
