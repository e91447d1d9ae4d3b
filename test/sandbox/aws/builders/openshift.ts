import type { Account } from '../account.js';
import { hex } from '../services/service.js';
import { serviceLoadBalancer, times } from './clusters.js';
import { instance, snapshot } from './compute.js';
import { dnsNameOf, dnsRecord, hostedZone } from './dns.js';
import { instanceProfile, role } from './iam.js';
import { networkLoadBalancer, targetGroup } from './load-balancers.js';
import { groupRule, natGateway, network, routeTable, securityGroup, subnet } from './network.js';
import { bucket, fileSystem } from './stores.js';
import { ownedBy } from './tags.js';

export interface OpenShiftOptions {
  /** `<cluster name>.<base domain>`. */
  domain?: string;
  /** The base domain's zone, which is not the cluster's. Without one, it is made. */
  publicZoneId?: string;
}

/** What the installer and the cluster's operators make. Every value is an id in the census, or a list of them. */
export async function openShiftCluster(account: Account, infraId: string, options: OpenShiftOptions = {}) {
  const { domain = `${infraId}.example.com` } = options;
  const publicZoneId = options.publicZoneId ?? (await hostedZone(account, { name: domain.replace(/^[^.]+\./, '') }));
  const named = (suffix: string) => ({ ...ownedBy(infraId), Name: `${infraId}-${suffix}` });
  // Cluster API makes the network for the installer, and adds its own tag.
  const byCapi = (suffix: string) => ({
    ...named(suffix),
    [`sigs.k8s.io/cluster-api-provider-aws/cluster/${infraId}`]: 'owned',
  });

  const { vpcId, internetGatewayId } = await network(account, { tags: byCapi('vpc') });
  const subnets = (kind: string, count: number) =>
    times(count, (index) => {
      const zone = account.region + 'ab'[index];
      return subnet(account, { vpcId, zone, tags: byCapi(`subnet-${kind}-${zone}`) });
    });
  const [publicSubnetIds, privateSubnetIds] = [await subnets('public', 1), await subnets('private', 2)];
  const nat = await natGateway(account, { subnetId: publicSubnetIds[0]!, tags: byCapi('nat') });
  const routeTableIds = [
    await routeTable(account, { vpcId, subnetIds: publicSubnetIds, internetGatewayId, tags: byCapi('rt-public') }),
    await routeTable(account, {
      vpcId,
      subnetIds: privateSubnetIds,
      natGatewayId: nat.natGatewayId,
      tags: byCapi('rt-private'),
    }),
  ];

  const pools = await times(2, async (index) => {
    const [pool, groupName] = index === 0 ? ['master', 'controlplane'] : ['worker', 'node'];
    const groupId = await securityGroup(account, { vpcId, name: `${infraId}-${groupName}`, tags: byCapi(groupName) });
    const tags = ownedBy(infraId);
    const roleArn = await role(account, {
      name: `${infraId}-${pool}-role`,
      inline: [`${infraId}-${pool}-policy`],
      tags,
    });
    const profile = await instanceProfile(account, { name: `${infraId}-${pool}-profile`, role: roleArn, tags });
    const instanceId = await instance(account, {
      subnetId: privateSubnetIds[index]!,
      groupIds: [groupId],
      profile,
      tags: named(`${pool}-0`),
    });
    return { groupId, roleArn, profile, instanceId };
  });
  const [controlPlaneGroupId, nodeGroupId] = pools.map(({ groupId }) => groupId) as [string, string];
  await groupRule(account, { groupId: controlPlaneGroupId, peerId: nodeGroupId, port: 6443 });
  await groupRule(account, { groupId: nodeGroupId, peerId: controlPlaneGroupId, port: 10250 });

  const targetGroupArns = await times(2, () =>
    targetGroup(account, { vpcId, name: `apiserver-target-${hex(5)}`, tags: byCapi('api') }),
  );
  const networkLoadBalancerArns = await times(2, (index) => {
    const [suffix, subnetIds] = index === 0 ? ['int', privateSubnetIds] : ['ext', publicSubnetIds];
    const settings = { name: `${infraId}-${suffix}`, subnetIds, internal: index === 0, tags: byCapi(suffix) };
    return networkLoadBalancer(account, { ...settings, targetGroupArns: [targetGroupArns[index]!] });
  });
  const router = await serviceLoadBalancer(account, {
    vpcId,
    subnetIds: publicSubnetIds,
    nodeGroupId,
    tags: { ...ownedBy(infraId), 'kubernetes.io/service-name': 'openshift-ingress/router-default' },
  });

  const privateZoneId = await hostedZone(account, { name: domain, vpcIds: [vpcId], tags: named('int') });
  const alias = async (zoneId: string, label: string, balancer: string) =>
    dnsRecord(account, { zoneId, name: `${label}.${domain}`, alias: await dnsNameOf(account, balancer) });
  const [internal, external] = networkLoadBalancerArns as [string, string];

  return {
    vpcId,
    internetGatewayId,
    publicSubnetIds,
    privateSubnetIds,
    ...nat,
    routeTableIds,
    controlPlaneGroupId,
    nodeGroupId,
    instanceIds: pools.map(({ instanceId }) => instanceId),
    roleArns: pools.map(({ roleArn }) => roleArn),
    profileArns: pools.map(({ profile }) => profile),
    targetGroupArns,
    networkLoadBalancerArns,
    loadBalancerName: router.name,
    loadBalancerGroupId: router.groupId,
    privateZoneId,
    privateRecordIds: [
      await alias(privateZoneId, 'api', internal),
      await alias(privateZoneId, 'api-int', internal),
      await alias(privateZoneId, '*.apps', router.name),
    ],
    publicZoneId,
    publicRecordIds: [await alias(publicZoneId, 'api', external), await alias(publicZoneId, '*.apps', router.name)],
    bucketArn: await bucket(account, {
      name: `${infraId}-image-registry-${account.region}-${hex(32)}`.slice(0, 62),
      keys: [1, 2, 3].map(() => `docker/registry/v2/blobs/sha256/${hex(64)}/data`),
      tags: named('image-registry'),
    }),
    snapshotId: await snapshot(account, { tags: { ...named('dynamic-snapshot'), 'ebs.csi.aws.com/cluster': 'true' } }),
    ...(await fileSystem(account, { subnetIds: privateSubnetIds, groupIds: [nodeGroupId], tags: named('efs') })),
  };
}
