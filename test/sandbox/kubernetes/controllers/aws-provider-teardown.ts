import type { Account } from '../../aws/index.js';
import { filter, unlessGone } from './aws-calls.js';

export const providerTag = (tagName: string) => `sigs.k8s.io/cluster-api-provider-aws/cluster/${tagName}`;

export const apiBalancerName = (tagName: string) => `${tagName.slice(-22).replace(/^-+/, '')}-apiserver`;

const owned = (tagName: string) => filter(`tag:${providerTag(tagName)}`, 'owned');

async function deleteApiBalancer({ clients: { elb } }: Account, tagName: string): Promise<void> {
  const LoadBalancerName = apiBalancerName(tagName);
  const listing = await elb.describeTags({ LoadBalancerNames: [LoadBalancerName] }).catch(unlessGone);
  const tags = listing?.TagDescriptions?.[0]?.Tags ?? [];
  if (tags.some(({ Key }) => Key === providerTag(tagName))) await elb.deleteLoadBalancer({ LoadBalancerName });
}

async function deleteGroups({ clients: { ec2 } }: Account, tagName: string, vpcId: string): Promise<void> {
  const { SecurityGroups = [] } = await ec2.describeSecurityGroups(owned(tagName));
  const groups = SecurityGroups.filter(({ VpcId }) => VpcId === vpcId);
  for (const { GroupId, IpPermissions } of groups) {
    if (IpPermissions?.length) await ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions }).catch(unlessGone);
  }
  for (const { GroupId } of groups) await ec2.deleteSecurityGroup({ GroupId }).catch(unlessGone);
}

/** In a VPC that has its tag, it takes every route table, gateway and subnet, whoever made or uses them. */
async function deleteNetwork({ clients: { ec2 } }: Account, tagName: string, VpcId: string): Promise<boolean> {
  const { Vpcs = [] } = await ec2.describeVpcs(owned(tagName));
  if (!Vpcs.some((vpc) => vpc.VpcId === VpcId)) return true;
  const inVpc = filter('vpc-id', VpcId);

  for (const { RouteTableId, Associations = [] } of (await ec2.describeRouteTables(inVpc)).RouteTables ?? []) {
    if (Associations.some(({ Main }) => Main)) continue;
    for (const { RouteTableAssociationId: AssociationId } of Associations) {
      await ec2.disassociateRouteTable({ AssociationId });
    }
    await ec2.deleteRouteTable({ RouteTableId });
  }

  const { NatGateways = [] } = await ec2.describeNatGateways({ Filter: inVpc.Filters });
  for (const { NatGatewayId, State } of NatGateways) {
    if (State === 'available') await ec2.deleteNatGateway({ NatGatewayId });
  }
  if (NatGateways.some(({ State }) => State !== 'deleted')) return false;
  for (const { AllocationId } of (await ec2.describeAddresses(owned(tagName))).Addresses ?? []) {
    await ec2.releaseAddress({ AllocationId });
  }

  const { InternetGateways = [] } = await ec2.describeInternetGateways(filter('attachment.vpc-id', VpcId));
  for (const { InternetGatewayId } of InternetGateways) {
    await ec2.detachInternetGateway({ InternetGatewayId, VpcId });
    await ec2.deleteInternetGateway({ InternetGatewayId });
  }
  for (const { SubnetId } of (await ec2.describeSubnets(inVpc)).Subnets ?? []) await ec2.deleteSubnet({ SubnetId });
  await ec2.deleteVpc({ VpcId });
  return true;
}

/** One attempt, which tells whether it finished. It knows nothing of what the workload's controllers made. */
export async function deleteInfrastructure(account: Account, tagName: string, vpcId: string): Promise<boolean> {
  await deleteApiBalancer(account, tagName);
  // A group that is held does not spare the network.
  const [groups] = await Promise.allSettled([deleteGroups(account, tagName, vpcId)]);
  const finished = await deleteNetwork(account, tagName, vpcId);
  if (groups.status === 'rejected') throw groups.reason;
  return finished;
}
