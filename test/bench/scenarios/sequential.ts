import { setTimeout as sleep } from 'node:timers/promises';
import { type Clients, createClients, standardCluster } from '../../sandbox/aws/index.js';
import { byAction, seconds } from '../report.js';
import { openRig, type Scenario } from '../rig.js';

type Cluster = Awaited<ReturnType<typeof standardCluster>>;

/** What a careful script does: one kind after another, each waited for. It is handed every id. */
async function tearDown({ ec2, elb, elbv2 }: Clients, cluster: Cluster, pollMs: number): Promise<void> {
  const { vpcId: VpcId, internetGatewayId: InternetGatewayId, instanceIds: InstanceIds } = cluster;
  const Filters = [{ Name: 'vpc-id', Values: [VpcId] }];
  async function untilNone<Item>(list: () => Promise<Item[] | undefined>, isLeft: (item: Item) => unknown) {
    while ((await list())?.some(isLeft)) await sleep(pollMs);
  }

  for (const LoadBalancerName of cluster.classicLoadBalancerNames) await elb.deleteLoadBalancer({ LoadBalancerName });
  for (const LoadBalancerArn of cluster.networkLoadBalancerArns) await elbv2.deleteLoadBalancer({ LoadBalancerArn });
  await untilNone(
    async () => (await ec2.describeNetworkInterfaces({ Filters })).NetworkInterfaces,
    ({ Description }) => Description?.startsWith('ELB '),
  );
  for (const TargetGroupArn of cluster.targetGroupArns) await elbv2.deleteTargetGroup({ TargetGroupArn });

  await ec2.terminateInstances({ InstanceIds });
  await untilNone(
    async () => (await ec2.describeInstances({ InstanceIds })).Reservations,
    ({ Instances }) => Instances!.some(({ State }) => State!.Name !== 'terminated'),
  );

  for (const NatGatewayId of cluster.natGatewayIds) await ec2.deleteNatGateway({ NatGatewayId });
  await untilNone(
    async () => (await ec2.describeNatGateways({ Filter: Filters })).NatGateways,
    ({ State }) => State !== 'deleted',
  );
  for (const AllocationId of cluster.allocationIds) await ec2.releaseAddress({ AllocationId });

  await ec2.deleteVpcEndpoints({ VpcEndpointIds: [cluster.endpointId] });
  await untilNone(
    async () => (await ec2.describeVpcEndpoints({ Filters })).VpcEndpoints,
    ({ State }) => String(State) !== 'deleted',
  );

  const [nodes] = (await ec2.describeSecurityGroups({ GroupIds: [cluster.nodeGroupId] })).SecurityGroups!;
  await ec2.revokeSecurityGroupIngress({ GroupId: cluster.nodeGroupId, IpPermissions: nodes!.IpPermissions });
  for (const GroupId of [...cluster.loadBalancerGroupIds, cluster.controlPlaneGroupId, cluster.nodeGroupId]) {
    await ec2.deleteSecurityGroup({ GroupId });
  }
  for (const SubnetId of cluster.subnetIds) await ec2.deleteSubnet({ SubnetId });
  for (const RouteTableId of cluster.routeTableIds) await ec2.deleteRouteTable({ RouteTableId });
  await ec2.detachInternetGateway({ InternetGatewayId, VpcId });
  await ec2.deleteInternetGateway({ InternetGatewayId });
  await ec2.deleteVpc({ VpcId });
}

export const sequential: Scenario = async (bench) => {
  const { account, sandbox, key, baseline } = await openRig(bench);
  const expectRestored = await baseline();
  const cluster = await standardCluster(account, 'prod');

  async function measure() {
    const start = Date.now();
    await tearDown(createClients(sandbox.url, sandbox.region, key), cluster, 3000 * bench.pace);
    const ms = Date.now() - start;
    await expectRestored();
    const { calls, delays } = sandbox;
    const figure = `${seconds(ms)}, ${(ms / delays.endpoint).toFixed(2)} times the floor, ${calls.length} calls`;
    return {
      rows: [{ measure: 'baseline: the standard cluster, one kind after another', figure }],
      notes: [`${calls.length} calls: ${byAction(calls)}.`],
    };
  }
  return { rest: measure() };
};
