import { paginateGetAccountAuthorizationDetails } from '@aws-sdk/client-iam';
import { expect, inject, onTestFinished, test } from 'vitest';
import * as aws from './sandbox/aws/index.js';

async function start(options: Partial<aws.AwsSandboxOptions> = {}) {
  const sandbox = await aws.startAwsSandbox({ motoUrl: inject('motoUrl'), pace: 0, ...options });
  onTestFinished(() => sandbox.stop());
  const { account } = sandbox;
  const key = account.issueKey();
  return { sandbox, account, key, user: aws.createClients(sandbox.url, sandbox.region, key) };
}

/** The error's name in the SDK, or 'ok'. */
const outcome = (call: Promise<unknown>) =>
  call.then(
    () => 'ok',
    (error) => error.name,
  );
const refused = async (call: Promise<unknown>, name: string) => expect(await outcome(call)).toBe(name);
const nameOf = (arn: string) => arn.split(/[:/]/).at(-1)!;
const filter = (Name: string, ...Values: string[]) => ({ Filters: [{ Name, Values }] });
const idsIn = async (account: aws.Account) => Object.keys(await aws.census(account));

test('each service answers, denies and refuses a key in its own words', async () => {
  const { sandbox, account, key, user } = await start();
  const [plain, json] = [
    ['AccessDenied', 'InvalidClientTokenId'],
    ['AccessDeniedException', 'UnrecognizedClientException'],
  ];
  const listings: [string, () => Promise<unknown>, string[]][] = [
    ['ec2:DescribeRegions', () => user.ec2.describeRegions({}), ['UnauthorizedOperation', 'AuthFailure']],
    ['eks:ListClusters', () => user.eks.listClusters({}), json],
    ['iam:GetAccountAuthorizationDetails', () => user.iam.getAccountAuthorizationDetails({}), plain],
    ['route53:ListHostedZones', () => user.route53.listHostedZones({}), plain],
    ['elasticfilesystem:DescribeFileSystems', () => user.efs.describeFileSystems({}), json],
    ['s3:ListAllMyBuckets', () => user.s3.listBuckets({ MaxBuckets: 5 }), ['AccessDenied', 'InvalidAccessKeyId']],
    ['logs:DescribeLogGroups', () => user.logs.describeLogGroups({}), json],
    ['sqs:ListQueues', () => user.sqs.listQueues({}), plain],
    ['events:ListRules', () => user.events.listRules({}), json],
    ['tag:GetResources', () => user.tagging.getResources({ ResourceTypeFilters: ['s3'] }), json],
    ['cloudformation:DescribeStacks', () => user.cloudformation.describeStacks({}), plain],
  ];
  const outcomes = () => Promise.all(listings.map(([, list]) => outcome(list())));
  for (const [, list] of listings) await list();
  expect(sandbox.calls).toMatchObject(listings.map(([action]) => ({ action, mutating: false })));

  account.deny('*', { region: 'us-west-2' });
  expect(new Set(await outcomes())).toEqual(new Set(['ok']));
  const elsewhere = aws.createClients(sandbox.url, 'us-west-2', key);
  await expect(elsewhere.ec2.describeTags({})).rejects.toThrow('service control policy');
  account.deny('*');
  expect(await outcomes()).toEqual(listings.map(([, , [denied]]) => denied));
  account.revokeKey(key.accessKeyId);
  expect(await outcomes()).toEqual(listings.map(([, , [, unknown]]) => unknown));
});

test("eksctl's stacks fail on what its controllers left, and take all else with them", async () => {
  const { sandbox, account, user } = await start();
  const { cloudformation, eks, ec2, elb, iam } = account.clients;
  const before = await idsIn(account);
  const made = await aws.eksctlCluster(account, 'prod', { protected: true });
  expect(await idsIn(account)).toEqual(expect.arrayContaining(Object.values(made).flat()));
  const stacks = [made.clusterStackArn, made.nodegroupStackArn, made.irsaStackArn];
  const deleted = async (StackName: string) => {
    await user.cloudformation.deleteStack({ StackName });
    const [stack] = (await cloudformation.describeStacks({ StackName })).Stacks!;
    return `${stack!.StackStatus} ${stack!.StackStatusReason}`;
  };

  expect((await cloudformation.describeStacks({})).Stacks![0]).not.toHaveProperty('EnableTerminationProtection');
  await expect(deleted(made.irsaStackArn)).rejects.toThrow('TerminationProtection is enabled');
  for (const StackName of stacks)
    await cloudformation.updateTerminationProtection({ StackName, EnableTerminationProtection: false });
  await refused(cloudformation.listImports({ ExportName: 'eksctl-prod-cluster::VPC' }), 'ValidationError');
  expect(await deleted(made.clusterStackArn)).toMatch(/^CREATE_COMPLETE .* in use by eksctl-prod-nodegroup-ng-1/);
  await refused(eks.deleteCluster({ name: 'prod' }), 'ResourceInUseException');
  const endUpdate = await aws.startEksUpdate(account, made.nodegroupArn);
  await refused(eks.deleteNodegroup({ clusterName: 'prod', nodegroupName: 'ng-1' }), 'ResourceInUseException');
  await endUpdate();
  const nodes = await ec2.describeInstances(filter('iam-instance-profile.arn', made.nodeProfileArn));
  expect(nodes.Reservations).toHaveLength(2);

  expect(await deleted(made.nodegroupStackArn)).toMatch(/^DELETE_FAILED .*\[NodeInstanceRole\]/);
  const InstanceProfileName = nameOf(made.karpenterProfileArn);
  await iam.removeRoleFromInstanceProfile({ InstanceProfileName, RoleName: nameOf(made.nodeRoleArn) });
  expect(await deleted(made.nodegroupStackArn)).toMatch(/^DELETE_COMPLETE/);
  expect(await deleted(made.clusterStackArn)).toMatch(/^DELETE_FAILED .*\[ControlPlane\]/);
  await eks.deleteFargateProfile({ clusterName: 'prod', fargateProfileName: 'fp-default' });
  expect(await deleted(made.clusterStackArn)).toMatch(/^DELETE_FAILED .*VPCGatewayAttachment, SubnetPublic/);
  await elb.deleteLoadBalancer({ LoadBalancerName: made.loadBalancerName });
  await ec2.deleteNetworkInterface({ NetworkInterfaceId: made.cniInterfaceId });
  expect(await deleted(made.clusterStackArn)).toMatch(/^DELETE_FAILED .*\[VPC\]/);
  for (const GroupId of [made.clusterGroupId, made.loadBalancerGroupId]) await ec2.deleteSecurityGroup({ GroupId });
  await iam.detachRolePolicy({
    RoleName: nameOf(made.irsaRoleArn),
    PolicyArn: 'arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy',
  });
  await iam.deleteRole({ RoleName: nameOf(made.irsaRoleArn) });
  for (const stack of stacks) expect(await deleted(stack)).toMatch(/^DELETE_COMPLETE/);

  const outside = [made.oidcProviderArn, made.queueArn, made.ruleArn, made.karpenterProfileArn, made.logGroupArn];
  expect((await idsIn(account)).sort()).toEqual([...before, ...outside].sort());
  expect(await aws.stackStatuses(account, made.nodegroupStackArn)).toContain('DELETE_FAILED');
  expect(new Set(sandbox.calls.map(({ action }) => action))).toEqual(new Set(['cloudformation:DeleteStack']));
});

test('slow deletions hold what they use until they end', async () => {
  const { sandbox, account } = await start({ pace: 100 });
  const { eks, efs, ec2 } = account.clients;
  const subnetIds = [await aws.subnet(account, await aws.network(account))];
  await aws.eksCluster(account, { name: 'a', subnetIds, protected: true });
  await refused(eks.deleteCluster({ name: 'a' }), 'InvalidRequestException');
  sandbox.delays.eksUpdate = 0;
  await eks.updateClusterConfig({ name: 'a', deletionProtection: false });
  for (const name of ['x', 'y']) await aws.fargateProfile(account, { cluster: 'a', name });
  const profile = (fargateProfileName: string) => ({ clusterName: 'a', fargateProfileName });
  expect((await eks.deleteFargateProfile(profile('x'))).fargateProfile!.status).toBe('DELETING');
  await refused(eks.deleteFargateProfile(profile('y')), 'ResourceInUseException');
  await refused(eks.deleteCluster({ name: 'a' }), 'ResourceInUseException');
  await refused(eks.describeCluster({ name: 'b' }), 'ResourceNotFoundException');

  const { fileSystemId: FileSystemId, mountTargetIds } = await aws.fileSystem(account, { subnetIds });
  await efs.deleteMountTarget({ MountTargetId: mountTargetIds[0] });
  await refused(efs.deleteFileSystem({ FileSystemId }), 'FileSystemInUse');
  const { NetworkInterfaces } = await ec2.describeNetworkInterfaces({});
  expect(NetworkInterfaces!.map(({ Description }) => Description).sort()).toEqual([
    'Amazon EKS a',
    `EFS mount target for ${FileSystemId} (${mountTargetIds[0]})`,
  ]);

  const vpnGatewayId = await aws.vpnGateway(account);
  await ec2.deleteVpnConnection({ VpnConnectionId: await aws.vpnConnection(account, { vpnGatewayId }) });
  await refused(ec2.deleteVpnGateway({ VpnGatewayId: vpnGatewayId }), 'IncorrectState');
});

test("a kOps cluster's identities, records, rules and tags", async () => {
  const { sandbox, account, user } = await start({ pageSize: 2 });
  const { iam, route53, events, sqs, ec2, tagging } = account.clients;
  const made = await aws.kopsCluster(account, 'prod.example.com');
  expect(await idsIn(account)).toEqual(expect.arrayContaining(Object.values(made).flat()));

  const roles = [];
  for await (const page of paginateGetAccountAuthorizationDetails({ client: user.iam }, { Filter: ['Role'] }))
    roles.push(page.RoleDetailList!);
  expect(roles.map((page) => page.length)).toEqual([0, 2, 1]);
  expect(decodeURIComponent(roles[1]![0]!.AssumeRolePolicyDocument!)).toContain(made.oidcProviderArn);
  expect((await iam.listInstanceProfiles({})).InstanceProfiles![0]).not.toHaveProperty('Tags');
  const [RoleName, PolicyArn] = ['nodes.prod.example.com', made.policyArn];
  const session = aws.createClients(sandbox.url, sandbox.region, account.issueKey({ role: made.roleArns[1] }));
  await refused(iam.deleteInstanceProfile({ InstanceProfileName: RoleName }), 'DeleteConflictException');
  await refused(iam.deletePolicy({ PolicyArn }), 'DeleteConflictException');
  for (const release of [
    () => iam.removeRoleFromInstanceProfile({ InstanceProfileName: RoleName, RoleName }),
    () => iam.detachRolePolicy({ RoleName, PolicyArn }),
    () => iam.deleteRolePolicy({ RoleName, PolicyName: RoleName }),
  ]) {
    await refused(iam.deleteRole({ RoleName }), 'DeleteConflictException');
    await release();
  }
  await session.iam.deleteRole({ RoleName });
  await refused(session.ec2.describeVpcs({}), 'AuthFailure');

  const HostedZoneId = made.zoneId;
  await aws.dnsRecord(account, { zoneId: HostedZoneId, name: '*.example.com', setId: 'blue' });
  const zone = await aws.dnsCensus(account);
  expect(zone).toHaveProperty([`${HostedZoneId}/*.example.com/A/blue`]);
  expect(await user.route53.listResourceRecordSets({ HostedZoneId })).toMatchObject({
    NextRecordName: '\\052.example.com.',
    NextRecordIdentifier: 'blue',
  });
  const records = (await route53.listResourceRecordSets({ HostedZoneId })).ResourceRecordSets!.slice(2);
  const remove = (sets: typeof records) =>
    route53.changeResourceRecordSets({
      HostedZoneId,
      ChangeBatch: { Changes: sets.map((ResourceRecordSet) => ({ Action: 'DELETE', ResourceRecordSet })) },
    });
  await refused(remove([...records.slice(1), { ...records[0]!, Weight: 1 }]), 'InvalidChangeBatch');
  expect(await aws.dnsCensus(account)).toEqual(zone);
  await refused(route53.deleteHostedZone({ Id: HostedZoneId }), 'HostedZoneNotEmpty');
  await refused(
    route53.listTagsForResources({ ResourceType: 'hostedzone', ResourceIds: Array(11).fill(HostedZoneId) }),
    'InvalidInput',
  );
  await remove(records);
  await route53.deleteHostedZone({ Id: HostedZoneId });

  const Rule = nameOf(made.ruleArns[0]!);
  await aws.jamTargets(account, made.ruleArns[0]!, ['1']);
  expect(await events.removeTargets({ Rule, Ids: ['1'] })).toMatchObject({ FailedEntryCount: 1 });
  await refused(events.deleteRule({ Name: Rule }), 'ValidationException');
  const [QueueUrl] = (await user.sqs.listQueues({})).QueueUrls!;
  await sqs.deleteQueue({ QueueUrl });
  await refused(sqs.listQueueTags({ QueueUrl }), 'QueueDoesNotExist');
  const indexed = await tagging.getResources({ ResourceTypeFilters: ['sqs', 'iam:policy'] });
  expect(indexed.ResourceTagMappingList).toMatchObject([{ ResourceARN: made.queueArn }]);

  const Key = 'kubernetes.io/cluster/prod.example.com';
  const tagged = async () => (await ec2.describeTags(filter('key', Key))).Tags!.map((tag) => tag.ResourceId);
  const Resources = [made.keyPairId, made.flowLogId, made.subnetIds[0]!];
  await ec2.deleteTags({ Resources, Tags: [{ Key, Value: 'shared' }] });
  const stillTagged = await tagged();
  expect(Resources.map((id) => stillTagged.includes(id))).toEqual([true, true, false]);
  expect((await ec2.deleteFlowLogs({ FlowLogIds: [made.flowLogId, 'fl-0'] })).Unsuccessful).toMatchObject([
    { ResourceId: 'fl-0' },
  ]);
  await ec2.deleteKeyPair({ KeyPairId: made.keyPairId });
  expect((await tagged()).filter((id) => Resources.includes(id!))).toEqual([]);
});

test("OpenShift's stores, and a bucket in another region", async () => {
  const { account, user } = await start({ pageSize: 2 });
  const made = await aws.openShiftCluster(account, 'prod-x7k2p');
  expect(await idsIn(account)).toEqual(expect.arrayContaining(Object.values(made).flat()));
  expect((await user.route53.getHostedZone({ Id: made.privateZoneId })).VPCs).toMatchObject([{ VPCId: made.vpcId }]);
  await refused(user.s3.deleteBucket({ Bucket: nameOf(made.bucketArn) }), 'BucketNotEmpty');

  const far = account.inRegion('us-west-2');
  const [{ s3, logs }, Bucket] = [far.clients, 'far'];
  const arn = await aws.bucket(far, { name: Bucket, keys: [' a&b\n', 'c'], versioned: true });
  expect((await s3.listBuckets({ MaxBuckets: 1 })).Buckets).toMatchObject([
    { Name: Bucket, BucketRegion: 'us-west-2' },
  ]);
  await refused(user.s3.getBucketTagging({ Bucket }), 'PermanentRedirect');
  await refused(s3.getBucketTagging({ Bucket }), 'NoSuchTagSet');
  const { Versions, DeleteMarkers } = await s3.listObjectVersions({ Bucket });
  const Delete = { Objects: [...Versions!, ...DeleteMarkers!].map(({ Key, VersionId }) => ({ Key: Key!, VersionId })) };
  account.deny('s3:DeleteObjectVersion');
  expect((await user.s3.deleteObjects({ Bucket, Delete })).Errors).toHaveLength(5);
  await aws.lockObjects(far, arn, ['c']);
  expect((await s3.deleteObjects({ Bucket, Delete })).Errors).toMatchObject([{ Key: 'c' }, { Key: 'c' }]);
  await aws.lockObjects(far, arn, []);
  await s3.deleteObjects({ Bucket, Delete });
  await s3.deleteBucket({ Bucket });

  const resourceArn = await aws.logGroup(far, { tags: { a: 'b' } });
  await refused(logs.listTagsForResource({ resourceArn: `${resourceArn}:*` }), 'ValidationException');
  await refused(user.logs.listTagsForResource({ resourceArn }), 'ResourceNotFoundException');
  expect((await user.ec2.describeRegions({})).Regions).toContainEqual(
    expect.objectContaining({ RegionName: far.region }),
  );
});
