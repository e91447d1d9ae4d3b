import * as aws from '../../aws/index.js';
import type { Api } from '../api.js';
import type { Site } from '../builders/network.js';
import { type KubeObject, kinds } from '../kinds.js';
import { unlessGone } from './aws-calls.js';
import { Controller, hold, holds, isDeleting, release } from './controller.js';

const INGRESS = {
  finalizer: 'ingress.k8s.aws/resources',
  stackTag: 'ingress.k8s.aws/stack',
  status: (hostname: string) => ({ loadBalancer: { ingress: [{ hostname }] } }),
};
const GATEWAY = {
  finalizer: 'gateway.k8s.aws/alb',
  stackTag: 'gateway.k8s.aws/stack',
  status: (value: string) => ({ addresses: [{ type: 'Hostname', value }] }),
};
const traitsOf = ({ kind }: KubeObject) => (kind === 'Ingress' ? INGRESS : GATEWAY);

export const hostnameOf = ({ status }: KubeObject): string | undefined =>
  status?.loadBalancer?.ingress?.[0]?.hostname ?? status?.addresses?.[0]?.value;

export async function createStack({ account, tagName, vpcId, subnetIds }: Site, object: KubeObject) {
  const { namespace, name } = object.metadata;
  const tags = { 'elbv2.k8s.aws/cluster': tagName, [traitsOf(object).stackTag]: `${namespace}/${name}` };
  const groupId = await aws.securityGroup(account, { vpcId, tags });
  const targetGroupArn = await aws.targetGroup(account, { vpcId, protocol: 'HTTP', tags });
  const options = { subnetIds, groupIds: [groupId], targetGroupArns: [targetGroupArn], tags };
  const loadBalancerArn = await aws.applicationLoadBalancer(account, options);
  const { LoadBalancers } = await account.clients.elbv2.describeLoadBalancers({ LoadBalancerArns: [loadBalancerArn] });
  return { loadBalancerArn, targetGroupArn, groupId, hostname: LoadBalancers![0]!.DNSName! };
}
export type Stack = Awaited<ReturnType<typeof createStack>>;

async function deleteStack({ clients: { ec2, elbv2 } }: aws.Account, stack: Stack): Promise<void> {
  await elbv2.deleteLoadBalancer({ LoadBalancerArn: stack.loadBalancerArn });
  await elbv2.deleteTargetGroup({ TargetGroupArn: stack.targetGroupArn });
  await ec2.deleteSecurityGroup({ GroupId: stack.groupId }).catch(unlessGone);
}

/** Serves the Ingresses and Gateways of the class `alb`. */
export function startLoadBalancerController(api: Api, site: Site) {
  /** By the object's uid. */
  const stacks = new Map<string, Stack>();

  async function reconcile(object: KubeObject): Promise<void> {
    const { metadata, spec } = object;
    const { finalizer, status } = traitsOf(object);
    let stack = stacks.get(metadata.uid);
    if (isDeleting(object)) {
      if (stack && holds(object, finalizer)) await deleteStack(site.account, stack);
      await release(api, object, finalizer);
    } else if ((spec.ingressClassName ?? spec.gatewayClassName) === 'alb' && !hostnameOf(object)) {
      await hold(api, object, finalizer);
      stack ??= await createStack(site, object);
      stacks.set(metadata.uid, stack);
      await api.patchStatus(object, status(stack.hostname));
    }
  }

  const controller = new Controller(async (self) => {
    await self.each([...(await api.list(kinds.ingress)), ...(await api.list(kinds.gateway))], reconcile);
  });
  return Object.assign(controller, { stacks });
}
