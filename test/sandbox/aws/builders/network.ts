import type { Account } from '../account.js';
import { type Tagged, tagSpecifications, uniqueName } from './tags.js';

/** A VPC with an internet gateway. */
export async function network({ clients: { ec2 } }: Account, options: Tagged & { cidr?: string } = {}) {
  const { cidr = '10.0.0.0/16', tags } = options;
  const { Vpc } = await ec2.createVpc({ CidrBlock: cidr, TagSpecifications: tagSpecifications(tags, 'vpc') });
  const { InternetGateway } = await ec2.createInternetGateway({
    TagSpecifications: tagSpecifications(tags, 'internet-gateway'),
  });
  const [vpcId, internetGatewayId] = [Vpc!.VpcId!, InternetGateway!.InternetGatewayId!];
  await ec2.attachInternetGateway({ VpcId: vpcId, InternetGatewayId: internetGatewayId });
  return { vpcId, internetGatewayId };
}

const subnetsMade = new WeakMap<Account, Map<string, number>>();

/** By default the VPC's next /24, in the next of three zones. */
export async function subnet(account: Account, options: Tagged & { vpcId: string; cidr?: string; zone?: string }) {
  const { ec2 } = account.clients;
  const { vpcId, cidr, zone, tags } = options;
  const made = subnetsMade.get(account) ?? new Map<string, number>();
  const index = made.get(vpcId) ?? 0;
  subnetsMade.set(account, made.set(vpcId, index + 1));
  const { Vpcs } = await ec2.describeVpcs({ VpcIds: [vpcId] });
  const { Subnet } = await ec2.createSubnet({
    VpcId: vpcId,
    CidrBlock: cidr ?? Vpcs![0]!.CidrBlock!.replace(/\d+\.\d+\/\d+$/, `${index}.0/24`),
    AvailabilityZone: zone ?? account.region + 'abc'[index % 3],
    TagSpecifications: tagSpecifications(tags, 'subnet'),
  });
  return Subnet!.SubnetId!;
}

/** With a default route, when it is given a gateway. */
export async function routeTable(
  { clients: { ec2 } }: Account,
  options: Tagged & { vpcId: string; subnetIds?: string[]; internetGatewayId?: string; natGatewayId?: string },
) {
  const { vpcId, subnetIds = [], internetGatewayId: GatewayId, natGatewayId: NatGatewayId, tags } = options;
  const { RouteTable } = await ec2.createRouteTable({
    VpcId: vpcId,
    TagSpecifications: tagSpecifications(tags, 'route-table'),
  });
  const RouteTableId = RouteTable!.RouteTableId!;
  if (GatewayId || NatGatewayId) {
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', GatewayId, NatGatewayId });
  }
  for (const SubnetId of subnetIds) await ec2.associateRouteTable({ RouteTableId, SubnetId });
  return RouteTableId;
}

export async function securityGroup(account: Account, options: Tagged & { vpcId: string; name?: string }) {
  const { vpcId, name = uniqueName('group-'), tags } = options;
  const { GroupId } = await account.clients.ec2.createSecurityGroup({
    VpcId: vpcId,
    GroupName: name,
    Description: name,
    TagSpecifications: tagSpecifications(tags, 'security-group'),
  });
  return GroupId!;
}

/** Adds a rule to `groupId` that names `peerId`, and so holds it. */
export async function groupRule(
  { clients: { ec2 } }: Account,
  { groupId, peerId, egress, port }: { groupId: string; peerId: string; egress?: boolean; port?: number },
) {
  const traffic = port ? { IpProtocol: 'tcp', FromPort: port, ToPort: port } : { IpProtocol: '-1' };
  const rule = { GroupId: groupId, IpPermissions: [{ ...traffic, UserIdGroupPairs: [{ GroupId: peerId }] }] };
  await (egress ? ec2.authorizeSecurityGroupEgress(rule) : ec2.authorizeSecurityGroupIngress(rule));
}

/** Detached, unless it is given an instance. */
export async function networkInterface(
  { clients: { ec2 } }: Account,
  options: Tagged & { subnetId: string; groupIds?: string[]; description?: string; instanceId?: string },
) {
  const { subnetId, groupIds, description, instanceId, tags } = options;
  const { NetworkInterface } = await ec2.createNetworkInterface({
    SubnetId: subnetId,
    Groups: groupIds,
    Description: description,
    TagSpecifications: tagSpecifications(tags, 'network-interface'),
  });
  const NetworkInterfaceId = NetworkInterface!.NetworkInterfaceId!;
  if (instanceId) {
    const { Reservations } = await ec2.describeInstances({ InstanceIds: [instanceId] });
    const DeviceIndex = Reservations![0]!.Instances![0]!.NetworkInterfaces!.length;
    await ec2.attachNetworkInterface({ NetworkInterfaceId, InstanceId: instanceId, DeviceIndex });
  }
  return NetworkInterfaceId;
}

/** Returns the allocation's id. */
export async function address({ clients: { ec2 } }: Account, options: Tagged & { instanceId?: string } = {}) {
  const { instanceId, tags } = options;
  const { AllocationId } = await ec2.allocateAddress({
    Domain: 'vpc',
    TagSpecifications: tagSpecifications(tags, 'elastic-ip'),
  });
  if (instanceId) await ec2.associateAddress({ AllocationId, InstanceId: instanceId });
  return AllocationId!;
}

/** Without an address, it gets a new one with the same tags. */
export async function natGateway(account: Account, options: Tagged & { subnetId: string; allocationId?: string }) {
  const { subnetId, tags } = options;
  const allocationId = options.allocationId ?? (await address(account, { tags }));
  const { NatGateway } = await account.clients.ec2.createNatGateway({
    SubnetId: subnetId,
    AllocationId: allocationId,
    TagSpecifications: tagSpecifications(tags, 'natgateway'),
  });
  return { natGatewayId: NatGateway!.NatGatewayId!, allocationId };
}

/** Of a VPC or a subnet. */
export async function flowLog({ clients: { ec2 } }: Account, { resourceId, tags }: Tagged & { resourceId: string }) {
  const { FlowLogIds } = await ec2.createFlowLogs({
    ResourceIds: [resourceId],
    ResourceType: resourceId.startsWith('vpc-') ? 'VPC' : 'Subnet',
    TrafficType: 'ALL',
    LogDestinationType: 's3',
    LogDestination: 'arn:aws:s3:::flow-logs',
    TagSpecifications: tagSpecifications(tags, 'vpc-flow-log'),
  });
  return FlowLogIds![0]!;
}

/** Attached, when it is given a VPC. */
export async function vpnGateway({ clients: { ec2 } }: Account, { vpcId, tags }: Tagged & { vpcId?: string } = {}) {
  const { VpnGateway } = await ec2.createVpnGateway({
    Type: 'ipsec.1',
    TagSpecifications: tagSpecifications(tags, 'vpn-gateway'),
  });
  if (vpcId) await ec2.attachVpnGateway({ VpnGatewayId: VpnGateway!.VpnGatewayId, VpcId: vpcId });
  return VpnGateway!.VpnGatewayId!;
}

export async function vpnConnection({ clients: { ec2 } }: Account, options: Tagged & { vpnGatewayId: string }) {
  const { VpnConnection } = await ec2.createVpnConnection({
    Type: 'ipsec.1',
    CustomerGatewayId: 'cgw-0123456789abcdef0',
    VpnGatewayId: options.vpnGatewayId,
    TagSpecifications: tagSpecifications(options.tags, 'vpn-connection'),
  });
  return VpnConnection!.VpnConnectionId!;
}
