import { randomUUID } from 'node:crypto';
import * as aws from '../../aws/index.js';
import type { Site } from './network.js';

/** The AWSEndpointService's name. */
export const ROUTER = 'private-router';

async function createRecord(account: aws.Account, zoneId: string, name: string, Value: string) {
  const ResourceRecordSet = { Name: `${name}.`, Type: 'CNAME' as const, TTL: 300, ResourceRecords: [{ Value }] };
  await account.clients.route53.changeResourceRecordSets({
    HostedZoneId: zoneId,
    ChangeBatch: { Changes: [{ Action: 'CREATE', ResourceRecordSet }] },
  });
}

/** The customer's zone, with a record of their own that must survive. */
export async function privateZone(account: aws.Account, vpcId: string, clusterName: string) {
  const zoneName = `${clusterName}.hypershift.local`;
  const { HostedZone } = await account.clients.route53.createHostedZone({
    Name: zoneName,
    CallerReference: randomUUID(),
    // moto fails without a comment.
    HostedZoneConfig: { PrivateZone: true, Comment: clusterName },
    VPC: { VPCId: vpcId, VPCRegion: account.region as 'eu-west-1' },
  });
  const [zoneId, keptRecord] = [HostedZone!.Id!.replace('/hostedzone/', ''), `bastion.${zoneName}`];
  await createRecord(account, zoneId, keptRecord, 'bastion.example.com');
  return { zoneId, zoneName, keptRecord };
}

/** The management account's side, which is tagged as the management cluster's. */
export async function providerSide(account: aws.Account) {
  const tags = aws.ownedBy('management');
  const { vpcId } = await aws.network(account, { tags });
  const subnetIds = [await aws.subnet(account, { vpcId, tags })];
  const managementBaseline = await aws.census(account);
  const loadBalancerArn = await aws.networkLoadBalancer(account, { subnetIds, internal: true, tags });
  const { serviceId, serviceName } = await aws.endpointService(account, { loadBalancerArn, tags });
  return { managementBaseline, loadBalancerArn, serviceId, serviceName };
}

/** The customer's side. The group always has the cluster's tag; the endpoint has only the `tags` it is given. */
export async function consumerSide(
  { account, tagName, vpcId, subnetIds }: Site,
  options: { serviceName: string; zoneId: string; zoneName: string; tags?: aws.Tags },
) {
  const { serviceName, zoneId, zoneName, tags } = options;
  const name = `${tagName}-vpce-${ROUTER}`;
  const groupTags = { ...aws.ownedBy(tagName), Name: name };
  const endpointGroupId = await aws.securityGroup(account, { vpcId, name, tags: groupTags });
  const endpointId = await aws.interfaceEndpoint(account, {
    vpcId,
    subnetIds,
    groupIds: [endpointGroupId],
    serviceName,
    tags: { ...tags, AWSEndpointService: ROUTER },
  });
  const { VpcEndpoints } = await account.clients.ec2.describeVpcEndpoints({ VpcEndpointIds: [endpointId] });
  const dnsNames = [`api.${zoneName}`, `*.apps.${zoneName}`];
  for (const record of dnsNames)
    await createRecord(account, zoneId, record, VpcEndpoints![0]!.DnsEntries![0]!.DnsName!);
  return { endpointId, endpointGroupId, dnsNames };
}
