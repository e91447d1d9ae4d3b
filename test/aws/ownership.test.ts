import { describe, expect, test } from 'vitest';
import * as aws from '../sandbox/aws/index.js';
import { entry, idsWith, tag, useWorker } from '../world.js';

const open = useWorker();

async function openWithCluster() {
  const world = await open();
  const cluster = await aws.smallCluster(world.account, world.name);
  return { ...world, cluster, subnetId: cluster.subnetId, vpcId: cluster.vpcId };
}

describe('tenants', () => {
  test('a database blocks, is traced to its name, keeps its network working, and frees it by leaving', async () => {
    const world = await openWithCluster();
    const { account, tags, cluster, vpcId } = world;
    const subnetId = await aws.subnet(account, { vpcId, tags });
    const nat = await aws.natGateway(account, { subnetId: cluster.subnetId, tags });
    const routes = await aws.routeTable(account, { vpcId, subnetIds: [subnetId], ...nat, tags });
    const groupId = await aws.securityGroup(account, { vpcId });
    const database = await aws.database(account, { subnetId, groupIds: [groupId], name: 'orders' });
    const chain = [vpcId, subnetId, database.interfaceId, 'the RDS database orders'];

    const plan = await world.plan();
    expect(plan.blockers).toMatchObject([{ id: database.interfaceId, chain }]);
    const blocked = await world.remove();
    expect(blocked).toMatchObject({ state: 'blocked', blockers: [{ id: database.interfaceId, chain }] });
    expect(idsWith(blocked, 'blocked')).toEqual(idsWith(plan, 'blocked'));
    const left = await world.leftovers();
    const needed = [vpcId, subnetId, groupId, routes, nat.natGatewayId, nat.allocationId, cluster.internetGatewayId];
    expect(left).toEqual(expect.arrayContaining([...needed, database.interfaceId]));
    for (const id of [cluster.instanceId, cluster.loadBalancerName, cluster.nodeGroupId])
      expect(left).not.toContain(id);

    await database.leave();
    expect((await world.ended()).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });

  test("a function's interface names the function, and a claim does not pretend to remove it", async () => {
    const world = await openWithCluster();
    const { interfaceId } = await aws.lambdaInterface(world.account, { subnetId: world.subnetId, name: 'resize' });
    const { state, blockers } = await world.remove({ claim: [interfaceId] });
    expect(state).toBe('blocked');
    expect(blockers).toMatchObject([
      { id: interfaceId, reason: expect.stringContaining('the Lambda function resize') },
    ]);
  });

  test('an untagged instance goes when it is claimed', async () => {
    const world = await openWithCluster();
    const bastion = await aws.instance(world.account, { subnetId: world.subnetId, publicIp: true });
    expect((await world.remove()).blockers).toMatchObject([
      { id: bastion, remedy: expect.stringContaining('decom claim') },
    ]);
    expect(await world.leftovers()).toContain(bastion);
    expect(await world.decom.claim(world.name, [bastion])).toMatchObject([{ answer: 'applied' }]);
    expect((await world.ended()).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });

  test('a tenant that is kept ends the deletion, with the list of what it needs', async () => {
    const world = await openWithCluster();
    const { subnetId, vpcId, cluster } = world;
    const groupIds = [await aws.securityGroup(world.account, { vpcId })];
    const balancer = await aws.classicLoadBalancer(world.account, { subnetIds: [subnetId], groupIds });
    expect((await world.remove()).state).toBe('blocked');
    await world.decom.keep(world.name, [balancer]);
    const receipt = await world.ended();
    const kept = [balancer, vpcId, subnetId, cluster.internetGatewayId, ...groupIds];
    expect(receipt.state).toBe('deleted');
    expect(idsWith(receipt, 'keep')).toEqual(expect.arrayContaining(kept));
    expect(await world.leftovers()).toEqual(expect.arrayContaining(kept));
    expect(await world.leftovers()).not.toContain(cluster.instanceId);
  });

  test('peerings and transit and VPN attachments are named, and go when claimed', async () => {
    const world = await open();
    const { ec2 } = world.account.clients;
    const { TransitGateway } = await ec2.createTransitGateway({});
    await world.markBaseline();
    const { vpcId: VpcId, subnetId } = await aws.smallCluster(world.account, world.name);
    const peering = await ec2.createVpcPeeringConnection({ VpcId, PeerVpcId: world.neighbour.vpcId });
    const { TransitGatewayId } = TransitGateway!;
    const transit = await ec2.createTransitGatewayVpcAttachment({ TransitGatewayId, VpcId, SubnetIds: [subnetId] });
    const { VpnGatewayId } = (await ec2.createVpnGateway({ Type: 'ipsec.1' })).VpnGateway!;
    await ec2.attachVpnGateway({ VpnGatewayId, VpcId });
    const ids = [
      peering.VpcPeeringConnection!.VpcPeeringConnectionId!,
      transit.TransitGatewayVpcAttachment!.TransitGatewayAttachmentId!,
      VpnGatewayId!,
    ];

    expect((await world.remove()).blockers.map(({ id }) => id).sort()).toEqual(ids);
    await world.decom.claim(world.name, ids);
    expect((await world.ended()).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });

  test("someone else's instance in the cluster's group, in a borrowed network, blocks that group alone", async () => {
    const world = await open();
    const { subnetId, vpcId } = world.neighbour;
    const group = await aws.securityGroup(world.account, { vpcId, tags: world.tags });
    const node = await aws.instance(world.account, { subnetId, groupIds: [group], tags: world.tags });
    const stranger = await aws.instance(world.account, { subnetId, groupIds: [group] });
    expect(await world.remove()).toMatchObject({ state: 'blocked', blockers: [{ id: stranger, holds: [group] }] });
    expect(await world.leftovers()).toEqual(expect.arrayContaining([group, stranger]));
    expect(await world.leftovers()).not.toContain(node);
  });
});

describe('guards', () => {
  test('deletion protection blocks until it is claimed', async () => {
    const world = await openWithCluster();
    const { account, tags, subnetId } = world;
    const instance = await aws.instance(account, { subnetId, protected: true, tags });
    const balancer = await aws.networkLoadBalancer(account, { subnetIds: [subnetId], protected: true, tags });
    const guarded = [balancer, instance];
    expect((await world.plan()).blockers.map(({ id }) => id).sort()).toEqual(guarded);
    expect((await world.remove()).state).toBe('blocked');
    expect(await world.leftovers()).toEqual(expect.arrayContaining(guarded));
    await world.decom.claim(world.name, guarded);
    expect((await world.ended()).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });

  test('protection that was lifted for a deletion that is refused is set again', async () => {
    const world = await openWithCluster();
    const { account, tags, subnetId, name } = world;
    const guarded = [
      await aws.stack(account, { name, tags, protected: true }),
      await aws.networkLoadBalancer(account, { subnetIds: [subnetId], protected: true, tags }),
    ];
    const actions = ['cloudformation:DeleteStack', 'elasticloadbalancing:DeleteLoadBalancer'];
    for (const action of actions) account.deny(action);
    expect((await world.remove({ claim: guarded })).state).toBe('blocked');
    expect(world.changes()).toContain('cloudformation:UpdateTerminationProtection');
    await world.decom.cancel(name);
    for (const action of actions) account.allow(action);
    expect((await world.plan()).blockers.map(({ id }) => id).sort()).toEqual(guarded);
  });

  test('a keep tag and a second owner come before a claim', async () => {
    const world = await openWithCluster();
    const { account, tags } = world;
    const tagged = await aws.address(account, { tags: { ...tags, 'decom/keep': '' } });
    const coOwned = await aws.address(account, { tags: { ...tags, ...aws.ownedBy('other') } });
    const receipt = await world.remove({ claim: [tagged, coOwned] });
    expect(receipt.state).toBe('deleted');
    expect(await world.leftovers()).toEqual([tagged, coOwned].sort());
    expect(idsWith(receipt, 'keep')).toEqual([tagged, coOwned].sort());
  });

  test("an untagged address of the cluster's NAT gateway stays, and is listed", async () => {
    const world = await openWithCluster();
    const allocationId = await aws.address(world.account, {});
    await aws.natGateway(world.account, { subnetId: world.subnetId, allocationId, tags: world.tags });
    expect(idsWith(await world.remove(), 'keep')).toEqual([allocationId]);
    expect(await world.leftovers()).toEqual([allocationId]);
  });

  test('a kept instance keeps the auto scaling group that would terminate it', async () => {
    const world = await openWithCluster();
    const group = await aws.autoScalingGroup(world.account, { subnetIds: [world.subnetId], size: 1, tags: world.tags });
    const receipt = await world.remove({ keep: group.instanceIds });
    expect(entry(receipt, group.arn).fate).toBe('keep');
    expect(await world.leftovers()).toEqual(
      expect.arrayContaining([group.arn, group.launchTemplateId, ...group.instanceIds]),
    );
  });

  test('tags are read again at each attempt', async () => {
    const world = await openWithCluster();
    const { account, cluster, sandbox } = world;
    sandbox.before('ec2:TerminateInstances', async () => {
      await tag(account, cluster.nodeGroupId, { 'decom/keep': 'true' });
    });
    expect(entry(await world.remove(), cluster.nodeGroupId).fate).toBe('keep');
    expect(await world.leftovers()).toContain(cluster.nodeGroupId);
  });

  test('two networks under one name block everything until one is claimed, and the other stays for good', async () => {
    const world = await open();
    const namesake = await aws.smallCluster(world.account, world.name);
    const loose = await aws.address(world.account, { tags: world.tags });
    await world.markBaseline();
    const { vpcId } = await aws.smallCluster(world.account, world.name);

    const blocked = await world.remove();
    expect(blocked.blockers.map(({ id }) => id).sort()).toEqual([loose, namesake.vpcId, vpcId].sort());
    expect(world.changes()).toEqual([]);
    await world.decom.claim(world.name, [vpcId]);
    expect(await world.settled()).toMatchObject({ state: 'blocked', blockers: [{ id: loose }] });
    await world.decom.keep(world.name, [loose]);
    expect((await world.ended()).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);

    expect((await world.remove()).state).toBe('blocked');
    expect(await world.leftovers()).toEqual([]);
  });

  test('a claim on the wrong network does not outlast the run that is cancelled', async () => {
    const world = await open();
    const namesake = await aws.smallCluster(world.account, world.name);
    await world.markBaseline();
    const { vpcId } = await aws.smallCluster(world.account, world.name);
    const changes = ['ec2:Delete*', 'ec2:Terminate*', 'ec2:Detach*', 'ec2:Revoke*', 'elasticloadbalancing:Delete*'];
    for (const action of changes) world.account.deny(action);
    expect((await world.remove({ claim: [namesake.vpcId] })).state).toBe('blocked');
    await world.decom.cancel(world.name);
    for (const action of changes) world.account.allow(action);

    expect((await world.remove({ claim: [vpcId] })).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });

  test('a namesake that appears after the plan was confirmed is not touched', async () => {
    const world = await openWithCluster();
    let namesake: any;
    const confirm = async () => {
      namesake = await aws.smallCluster(world.account, world.name);
    };
    const blocked = await world.decom.delete(world.request, { confirm, untilBlocked: true });
    expect(blocked).toMatchObject({ state: 'blocked', blockers: [{ id: namesake.vpcId }] });
    const left = await world.leftovers();
    expect(left).toEqual(expect.arrayContaining(Object.values(namesake)));
    expect(left).not.toContain(world.vpcId);
  });
});

describe('permissions', () => {
  test('a missing permission is predicted, names its action, and holds up only what depends on it', async () => {
    const world = await openWithCluster();
    world.account.deny('ec2:DeleteSubnet');
    const expected = [
      { id: world.subnetId, reason: expect.stringContaining('ec2:DeleteSubnet'), holds: [world.vpcId] },
    ];
    expect((await world.plan()).blockers).toMatchObject(expected);
    expect(await world.remove()).toMatchObject({ state: 'blocked', blockers: expected });
    expect(await world.leftovers()).not.toContain(world.cluster.nodeGroupId);
    world.account.allow('ec2:DeleteSubnet');
    await world.decom.retry(world.name);
    expect((await world.settled()).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });

  test('a denied listing is never read as nothing there, and what it could hide is safe', async () => {
    const world = await openWithCluster();
    await aws.database(world.account, { subnetId: world.subnetId });
    world.account.deny('ec2:DescribeNetworkInterfaces');
    expect(await world.remove()).toMatchObject({
      state: 'blocked',
      blockers: [{ id: 'ec2:DescribeNetworkInterfaces' }],
    });
    expect(await world.leftovers()).toContain(world.cluster.internetGatewayId);
  });

  test('while addresses cannot be listed, what may hold one stays, so that none leaks unseen', async () => {
    const world = await openWithCluster();
    const { account, subnetId, tags } = world;
    const allocationId = await aws.address(account, {});
    await aws.natGateway(account, { subnetId, allocationId, tags });
    account.deny('ec2:DescribeAddresses');
    expect(await world.remove()).toMatchObject({ state: 'blocked', blockers: [{ id: 'ec2:DescribeAddresses' }] });
    account.allow('ec2:DescribeAddresses');
    await world.decom.retry(world.name);
    expect(idsWith(await world.ended(), 'keep')).toEqual([allocationId]);
    expect(await world.leftovers()).toEqual([allocationId]);
  });

  test('with every listing denied, a cluster is not "not found"', async () => {
    const world = await openWithCluster();
    world.account.deny('ec2:*');
    world.account.deny('elasticloadbalancing:*');
    expect((await world.remove()).state).toBe('blocked');
    world.account.allow('*');
    expect((await world.ended()).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });
});

describe('policy.volumes', () => {
  const cases = [
    { volumes: 'auto', stay: ['attached', 'detached', 'pinned', 'foreign'], snapshots: [] },
    { volumes: 'delete', stay: ['pinned', 'foreign'], snapshots: [] },
    { volumes: 'snapshot', stay: ['pinned', 'foreign'], snapshots: ['ephemeral', 'attached', 'detached'] },
    { volumes: 'keep', stay: ['ephemeral', 'attached', 'detached', 'pinned', 'foreign'], snapshots: [] },
  ];
  test.for(cases)('$volumes', async ({ volumes, stay, snapshots }) => {
    const world = await openWithCluster();
    const { account, tags, cluster } = world;
    const { instanceId } = cluster;
    const disks = {
      ephemeral: await aws.volume(account, { instanceId, deleteOnTermination: true }),
      attached: await aws.volume(account, { instanceId, tags }),
      detached: await aws.volume(account, { tags }),
      pinned: await aws.volume(account, { instanceId, deleteOnTermination: true, tags: { 'decom/keep': 'true' } }),
      foreign: await aws.volume(account, { instanceId }),
    };
    const snapshotsOf = async (Values: string[]) =>
      (await account.clients.ec2.describeSnapshots({ Filters: [{ Name: 'volume-id', Values }] })).Snapshots!;
    const statesAtDeletion: unknown[] = [];
    world.sandbox.before('ec2:DeleteVolume', async ({ params }) => {
      statesAtDeletion.push(...(await snapshotsOf([params.VolumeId!])).map(({ State }) => State));
    });

    const receipt = await world.remove({ policy: { volumes } });
    const taken = await snapshotsOf(Object.values(disks));
    const kept = [...stay.map((disk) => disks[disk]), ...taken.map(({ SnapshotId }) => SnapshotId)].sort();
    expect(receipt.state).toBe('deleted');
    expect(taken.map(({ VolumeId }) => VolumeId).sort()).toEqual(snapshots.map((disk) => disks[disk]).sort());
    expect(statesAtDeletion).toEqual(snapshots.map(() => 'completed'));
    expect(idsWith(receipt, 'keep')).toEqual(kept);
    expect(await world.leftovers()).toEqual(kept);
  });

  test('an instance stays while a kept volume cannot be cut loose from it', async () => {
    const world = await openWithCluster();
    const { instanceId } = world.cluster;
    const volume = await aws.volume(world.account, { instanceId, deleteOnTermination: true });
    world.account.deny('ec2:ModifyInstanceAttribute');
    const { state, blockers } = await world.remove({ keep: [volume] });
    expect(state).toBe('blocked');
    expect(blockers).toMatchObject([{ id: volume, holds: expect.arrayContaining([instanceId]) }]);
    expect(await world.leftovers()).toEqual(expect.arrayContaining([volume, instanceId]));
  });
});

describe('what is easy to get wrong', () => {
  test('a boot disk that would outlive its instance is snapshotted like any other', async () => {
    const world = await openWithCluster();
    const { ec2 } = world.account.clients;
    const InstanceId = world.cluster.instanceId;
    const { Reservations } = await ec2.describeInstances({ InstanceIds: [InstanceId] });
    const { DeviceName, Ebs } = Reservations![0]!.Instances![0]!.BlockDeviceMappings![0]!;
    await ec2.modifyInstanceAttribute({
      InstanceId,
      BlockDeviceMappings: [{ DeviceName, Ebs: { DeleteOnTermination: false } }],
    });
    const [snapshot] = idsWith(await world.remove({ policy: { volumes: 'snapshot' } }), 'keep');
    expect(await world.leftovers()).toEqual([snapshot]);
    expect((await ec2.describeSnapshots({ SnapshotIds: [snapshot!] })).Snapshots![0]!.VolumeId).toBe(Ebs!.VolumeId);
  });

  test('a disk that a person detaches in time is not deleted', async () => {
    const world = await openWithCluster();
    const instanceId = await aws.instance(world.account, {
      subnetId: world.subnetId,
      protected: true,
      tags: world.tags,
    });
    const VolumeId = await aws.volume(world.account, { instanceId, deleteOnTermination: true });
    expect((await world.remove({ policy: { volumes: 'delete' } })).state).toBe('blocked');
    await world.account.clients.ec2.detachVolume({ VolumeId, InstanceId: instanceId });
    await world.decom.claim(world.name, [instanceId]);
    expect(idsWith(await world.ended(), 'keep')).toEqual([VolumeId]);
    expect(await world.leftovers()).toEqual([VolumeId]);
  });

  test('the same command after the end neither takes what was kept nor replaces the receipt', async () => {
    const world = await openWithCluster();
    const address = await aws.address(world.account, { tags: world.tags });
    const { resources } = await world.remove({ keep: [address] });
    expect(await world.remove()).toMatchObject({ state: 'deleted', resources });
    expect(await world.leftovers()).toEqual([address]);
  });

  test('what carries the tag but is of another kind is listed', async () => {
    const world = await openWithCluster();
    const { TransitGateway } = await world.account.clients.ec2.createTransitGateway({});
    await tag(world.account, TransitGateway!.TransitGatewayId!, world.tags);
    expect(idsWith(await world.remove(), 'keep')).toEqual([TransitGateway!.TransitGatewayId]);
  });

  test("a tenant keeps the peering that it routes through, its launch template's group, and its target group", async () => {
    const world = await openWithCluster();
    const { account, vpcId, subnetId, tags } = world;
    const { ec2, elbv2 } = account.clients;
    const { VpcPeeringConnection } = await ec2.createVpcPeeringConnection({
      VpcId: vpcId,
      PeerVpcId: world.neighbour.vpcId,
    });
    const peering = VpcPeeringConnection!.VpcPeeringConnectionId!;
    await tag(account, peering, tags);
    const RouteTableId = await aws.routeTable(account, { vpcId, subnetIds: [subnetId], tags });
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '192.0.2.0/24', VpcPeeringConnectionId: peering });
    const group = await aws.securityGroup(account, { vpcId });
    await aws.autoScalingGroup(account, { subnetIds: [subnetId], groupIds: [group], size: 0 });
    const TargetGroupArn = await aws.targetGroup(account, { vpcId });
    await elbv2.registerTargets({ TargetGroupArn, Targets: [{ Id: await aws.instance(account, { subnetId }) }] });
    expect((await world.remove()).state).toBe('blocked');
    expect(await world.leftovers()).toEqual(expect.arrayContaining([peering, group, TargetGroupArn]));
  });

  test("keeping a namesake's own VPC never points the deletion at what is in it", async () => {
    const world = await open();
    const namesake = await aws.smallCluster(world.account, world.name);
    await world.markBaseline();
    const ours = await aws.instance(world.account, { subnetId: world.neighbour.subnetId, tags: world.tags });
    const request = { keep: [namesake.vpcId], claim: [ours] };
    expect((await world.plan(request)).warnings).toEqual([expect.stringContaining(`Since ${namesake.vpcId} is kept`)]);
    expect((await world.remove(request)).state).toBe('deleted');
    expect(await world.leftovers()).toEqual([]);
  });
});
