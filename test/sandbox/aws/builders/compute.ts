import type { Account } from '../account.js';
import { type Tagged, tagList, tagSpecifications, uniqueName } from './tags.js';

const MACHINE = { ImageId: 'ami-0123456789abcdef0', InstanceType: 't3.medium' } as const;

const profileField = (Arn?: string) => (Arn ? { Arn } : undefined);

/** Its root volume has the same tags, and goes with it. */
export async function instance(
  { clients: { ec2 } }: Account,
  options: Tagged & {
    subnetId: string;
    groupIds?: string[];
    publicIp?: boolean;
    protected?: boolean;
    stopped?: boolean;
    /** The ARN of an instance profile. */
    profile?: string;
  },
) {
  const { subnetId, groupIds, publicIp, stopped, tags } = options;
  const { Instances } = await ec2.runInstances({
    ...MACHINE,
    MinCount: 1,
    MaxCount: 1,
    ...(publicIp
      ? {
          NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: subnetId, Groups: groupIds, AssociatePublicIpAddress: true }],
        }
      : { SubnetId: subnetId, SecurityGroupIds: groupIds }),
    DisableApiTermination: options.protected,
    IamInstanceProfile: profileField(options.profile),
    TagSpecifications: tagSpecifications(tags, 'instance', 'volume'),
  });
  const id = Instances![0]!.InstanceId!;
  if (stopped) await ec2.stopInstances({ InstanceIds: [id] });
  return id;
}

/** Detached, unless it is given an instance. */
export async function volume(
  { clients: { ec2 }, region }: Account,
  options: Tagged & { instanceId?: string; deleteOnTermination?: boolean; sizeGiB?: number } = {},
) {
  const { instanceId: InstanceId, deleteOnTermination, sizeGiB = 10, tags } = options;
  const listing = InstanceId ? await ec2.describeInstances({ InstanceIds: [InstanceId] }) : undefined;
  const host = listing?.Reservations?.[0]?.Instances?.[0];
  const { VolumeId } = await ec2.createVolume({
    AvailabilityZone: host?.Placement?.AvailabilityZone ?? `${region}a`,
    Size: sizeGiB,
    TagSpecifications: tagSpecifications(tags, 'volume'),
  });
  if (host) {
    const DeviceName = `/dev/xvd${String.fromCharCode(97 + host.BlockDeviceMappings!.length)}`;
    await ec2.attachVolume({ VolumeId, InstanceId, Device: DeviceName });
    if (deleteOnTermination) {
      await ec2.modifyInstanceAttribute({
        InstanceId,
        BlockDeviceMappings: [{ DeviceName, Ebs: { DeleteOnTermination: true } }],
      });
    }
  }
  return VolumeId!;
}

/** Its launch template and its instances have the same tags. */
export async function autoScalingGroup(
  { clients: { ec2, autoscaling } }: Account,
  options: Tagged & { subnetIds: string[]; groupIds?: string[]; size?: number; name?: string; profile?: string },
) {
  const { subnetIds, groupIds, size = 1, name = uniqueName('nodes-'), tags } = options;
  const { LaunchTemplate } = await ec2.createLaunchTemplate({
    LaunchTemplateName: name,
    LaunchTemplateData: { ...MACHINE, SecurityGroupIds: groupIds, IamInstanceProfile: profileField(options.profile) },
    TagSpecifications: tagSpecifications(tags, 'launch-template'),
  });
  const launchTemplateId = LaunchTemplate!.LaunchTemplateId!;
  await autoscaling.createAutoScalingGroup({
    AutoScalingGroupName: name,
    LaunchTemplate: { LaunchTemplateId: launchTemplateId, Version: '$Latest' },
    MinSize: size,
    MaxSize: size,
    DesiredCapacity: size,
    VPCZoneIdentifier: subnetIds.join(','),
    Tags: tagList(tags)?.map((tag) => ({ ...tag, PropagateAtLaunch: true })),
  });
  const group = (await autoscaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name] })).AutoScalingGroups![0]!;
  const instanceIds = group.Instances!.map(({ InstanceId }) => InstanceId!);
  return { name, arn: group.AutoScalingGroupARN!, launchTemplateId, instanceIds };
}

export async function keyPair({ clients: { ec2 } }: Account, options: Tagged & { name?: string } = {}) {
  const { KeyPairId } = await ec2.importKeyPair({
    KeyName: options.name ?? uniqueName('key-'),
    PublicKeyMaterial: Buffer.from('ssh-rsa AAAA'),
    TagSpecifications: tagSpecifications(options.tags, 'key-pair'),
  });
  return KeyPairId!;
}

/** Without a volume, it is of one that has gone since. */
export async function snapshot(account: Account, options: Tagged & { volumeId?: string } = {}) {
  const { ec2 } = account.clients;
  const VolumeId = options.volumeId ?? (await volume(account));
  const { SnapshotId } = await ec2.createSnapshot({
    VolumeId,
    TagSpecifications: tagSpecifications(options.tags, 'snapshot'),
  });
  await account.change(({ states }) => states.delete(SnapshotId!));
  if (!options.volumeId) await ec2.deleteVolume({ VolumeId });
  return SnapshotId!;
}
