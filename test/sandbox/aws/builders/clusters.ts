import type { Account } from '../account.js';
import { instance } from './compute.js';
import { interfaceEndpoint } from './endpoints.js';
import { classicLoadBalancer, networkLoadBalancer, targetGroup } from './load-balancers.js';
import { groupRule, natGateway, network, routeTable, securityGroup, subnet } from './network.js';
import { ownedBy, type Tagged, uniqueName } from './tags.js';

export async function times<T>(count: number, make: (index: number) => Promise<T>): Promise<T[]> {
  const made: T[] = [];
  for (let index = 0; index < count; index++) made.push(await make(index));
  return made;
}

/** What the cloud controller makes for a Service: a classic load balancer, its group, and a rule for it on the nodes. */
export async function serviceLoadBalancer(
  account: Account,
  options: Tagged & { vpcId: string; subnetIds: string[]; nodeGroupId: string; name?: string },
) {
  const { vpcId, subnetIds, nodeGroupId, name = uniqueName('a'), tags } = options;
  const groupId = await securityGroup(account, { vpcId, name: `k8s-elb-${name}`, tags });
  await groupRule(account, { groupId: nodeGroupId, peerId: groupId });
  await classicLoadBalancer(account, { name, subnetIds, groupIds: [groupId], tags });
  return { name, groupId };
}

export async function smallCluster(account: Account, name: string) {
  const tags = ownedBy(name);
  const { vpcId, internetGatewayId } = await network(account, { tags });
  const subnetId = await subnet(account, { vpcId, tags });
  const nodeGroupId = await securityGroup(account, { vpcId, name: `${name}-nodes`, tags });
  const instanceId = await instance(account, { subnetId, groupIds: [nodeGroupId], tags });
  const service = await serviceLoadBalancer(account, { vpcId, subnetIds: [subnetId], nodeGroupId, tags });
  return {
    vpcId,
    internetGatewayId,
    subnetId,
    nodeGroupId,
    instanceId,
    loadBalancerName: service.name,
    loadBalancerGroupId: service.groupId,
  };
}

/** The cluster that benchmarks measure. */
export async function standardCluster(account: Account, name: string) {
  const tags = ownedBy(name);
  const { vpcId, internetGatewayId } = await network(account, { tags });
  const publicSubnetIds = await times(3, () => subnet(account, { vpcId, tags }));
  const privateSubnetIds = await times(3, () => subnet(account, { vpcId, tags }));
  const nats = await times(3, (zone) => natGateway(account, { subnetId: publicSubnetIds[zone]!, tags }));
  const publicTableIds = await times(3, (zone) =>
    routeTable(account, { vpcId, subnetIds: [publicSubnetIds[zone]!], internetGatewayId, tags }),
  );
  const privateTableIds = await times(3, (zone) =>
    routeTable(account, { vpcId, subnetIds: [privateSubnetIds[zone]!], natGatewayId: nats[zone]!.natGatewayId, tags }),
  );

  const controlPlaneGroupId = await securityGroup(account, { vpcId, name: `${name}-control-plane`, tags });
  const nodeGroupId = await securityGroup(account, { vpcId, name: `${name}-nodes`, tags });
  await groupRule(account, { groupId: controlPlaneGroupId, peerId: nodeGroupId, port: 6443 });
  await groupRule(account, { groupId: nodeGroupId, peerId: controlPlaneGroupId, port: 10250 });

  const endpointId = await interfaceEndpoint(account, {
    vpcId,
    subnetIds: privateSubnetIds,
    groupIds: [nodeGroupId],
    tags,
  });
  const instanceIds = await times(6, (index) =>
    instance(account, {
      subnetId: privateSubnetIds[index % 3]!,
      groupIds: [index < 3 ? controlPlaneGroupId : nodeGroupId],
      tags,
    }),
  );
  const services = await times(4, () =>
    serviceLoadBalancer(account, { vpcId, subnetIds: publicSubnetIds, nodeGroupId, tags }),
  );
  const targetGroupArns = await times(2, () => targetGroup(account, { vpcId, tags }));
  const networkLoadBalancerArns = await times(2, (index) =>
    networkLoadBalancer(account, { subnetIds: publicSubnetIds, targetGroupArns: [targetGroupArns[index]!], tags }),
  );

  return {
    vpcId,
    internetGatewayId,
    publicSubnetIds,
    privateSubnetIds,
    subnetIds: [...publicSubnetIds, ...privateSubnetIds],
    routeTableIds: [...publicTableIds, ...privateTableIds],
    natGatewayIds: nats.map((nat) => nat.natGatewayId),
    allocationIds: nats.map((nat) => nat.allocationId),
    controlPlaneGroupId,
    nodeGroupId,
    endpointId,
    instanceIds,
    classicLoadBalancerNames: services.map((service) => service.name),
    loadBalancerGroupIds: services.map((service) => service.groupId),
    networkLoadBalancerArns,
    targetGroupArns,
  };
}
