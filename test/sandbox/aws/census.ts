import type { Account } from './account.js';

type Entries = [id: string, resource: object][];

/** Every page of a listing, as entries under the field `id`. */
async function listed(
  fetchPage: (input: any) => Promise<any>,
  items: string | ((page: any) => any[]),
  id: string,
): Promise<Entries> {
  const entries: Entries = [];
  let input: object | undefined = {};
  while (input) {
    const page = await fetchPage(input);
    for (const item of typeof items === 'string' ? (page[items] ?? []) : items(page)) entries.push([item[id], item]);
    const Marker = page.NextMarker ?? page.Marker;
    input = (page.NextToken && { NextToken: page.NextToken }) || (Marker && { Marker });
  }
  return entries;
}

/** Load balancers and target groups are listed without their tags. */
async function withTags(entries: Promise<Entries>, describeTags: (id: string) => Promise<any>): Promise<Entries> {
  const tagged: Entries = [];
  for (const [id, resource] of await entries) {
    try {
      tagged.push([id, { ...resource, Tags: (await describeTags(id)).TagDescriptions[0].Tags }]);
    } catch (error) {
      // It may have been deleted since it was listed.
      if (!/NotFound/.test((error as Error).name)) throw error;
    }
  }
  return tagged;
}

/** Fields that move without anyone touching the resource. */
const RESTLESS = new Set(['AvailableIpAddressCount', 'LatestRestorableTime']);

/** The same for equal resources, whatever the order of their fields and lists. */
function canonical(value: unknown): unknown {
  if (Array.isArray(value)) {
    return value.map(canonical).sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  }
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  const fields = Object.entries(value).filter(([name]) => !RESTLESS.has(name));
  return Object.fromEntries(fields.sort(([a], [b]) => a.localeCompare(b)).map(([name, v]) => [name, canonical(v)]));
}

const isLive = ({ State, Status }: any) => !['terminated', 'deleted'].includes(State?.Name ?? State ?? Status?.Code);

/** Every Route 53 record, as `<zone id>/<name>/<type>`, described as JSON. */
export async function dnsCensus({ clients: { route53 } }: Account): Promise<Record<string, string>> {
  const records: Record<string, string> = {};
  for (const [path] of await listed((i) => route53.listHostedZones(i), 'HostedZones', 'Id')) {
    const HostedZoneId = path.replace('/hostedzone/', '');
    let start: object | undefined = {};
    while (start) {
      const page: any = await route53.listResourceRecordSets({ HostedZoneId, ...start });
      for (const record of page.ResourceRecordSets) {
        records[`${HostedZoneId}/${record.Name}/${record.Type}`] = JSON.stringify(canonical(record));
      }
      start = page.IsTruncated && { StartRecordName: page.NextRecordName, StartRecordType: page.NextRecordType };
    }
  }
  return records;
}

/** Every live resource of the account, by id, described as JSON. What is still being deleted counts as live. */
export async function census(account: Account): Promise<Record<string, string>> {
  const { ec2, elb, elbv2, autoscaling, rds } = account.clients;
  const tagsByArn = (arn: string) => elbv2.describeTags({ ResourceArns: [arn] });
  const listings = await Promise.all([
    listed((i) => ec2.describeVpcs(i), 'Vpcs', 'VpcId'),
    listed((i) => ec2.describeSubnets(i), 'Subnets', 'SubnetId'),
    listed(
      (i) => ec2.describeInstances(i),
      (page) => page.Reservations.flatMap((r: any) => r.Instances),
      'InstanceId',
    ),
    listed((i) => ec2.describeNetworkInterfaces(i), 'NetworkInterfaces', 'NetworkInterfaceId'),
    listed((i) => ec2.describeSecurityGroups(i), 'SecurityGroups', 'GroupId'),
    listed((i) => ec2.describeRouteTables(i), 'RouteTables', 'RouteTableId'),
    listed((i) => ec2.describeNetworkAcls(i), 'NetworkAcls', 'NetworkAclId'),
    listed((i) => ec2.describeInternetGateways(i), 'InternetGateways', 'InternetGatewayId'),
    listed(
      (i) => ec2.describeEgressOnlyInternetGateways(i),
      'EgressOnlyInternetGateways',
      'EgressOnlyInternetGatewayId',
    ),
    listed((i) => ec2.describeVpnGateways(i), 'VpnGateways', 'VpnGatewayId'),
    listed((i) => ec2.describeNatGateways(i), 'NatGateways', 'NatGatewayId'),
    listed((i) => ec2.describeAddresses(i), 'Addresses', 'AllocationId'),
    listed((i) => ec2.describeVpcEndpoints(i), 'VpcEndpoints', 'VpcEndpointId'),
    listed((i) => ec2.describeVpcEndpointServiceConfigurations(i), 'ServiceConfigurations', 'ServiceId'),
    listed((i) => ec2.describeVolumes(i), 'Volumes', 'VolumeId'),
    listed((i) => ec2.describeSnapshots({ ...i, OwnerIds: ['self'] }), 'Snapshots', 'SnapshotId'),
    listed((i) => ec2.describeDhcpOptions(i), 'DhcpOptions', 'DhcpOptionsId'),
    listed((i) => ec2.describeLaunchTemplates(i), 'LaunchTemplates', 'LaunchTemplateId'),
    listed((i) => ec2.describeVpcPeeringConnections(i), 'VpcPeeringConnections', 'VpcPeeringConnectionId'),
    listed(
      (i) => ec2.describeTransitGatewayVpcAttachments(i),
      'TransitGatewayVpcAttachments',
      'TransitGatewayAttachmentId',
    ),
    listed((i) => autoscaling.describeAutoScalingGroups(i), 'AutoScalingGroups', 'AutoScalingGroupARN'),
    listed((i) => rds.describeDBInstances(i), 'DBInstances', 'DBInstanceIdentifier'),
    withTags(
      listed((i) => elbv2.describeLoadBalancers(i), 'LoadBalancers', 'LoadBalancerArn'),
      tagsByArn,
    ),
    withTags(
      listed((i) => elbv2.describeTargetGroups(i), 'TargetGroups', 'TargetGroupArn'),
      tagsByArn,
    ),
    withTags(
      listed((i) => elb.describeLoadBalancers(i), 'LoadBalancerDescriptions', 'LoadBalancerName'),
      (name) => elb.describeTags({ LoadBalancerNames: [name] }),
    ),
  ]);
  const live = listings.flat().filter(([, resource]) => isLive(resource));
  const described = live.map(([id, resource]) => [id, JSON.stringify(canonical(resource))]);
  return { ...Object.fromEntries(described), ...(await dnsCensus(account)) };
}
