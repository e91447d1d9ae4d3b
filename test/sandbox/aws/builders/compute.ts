import type { Account } from '../account.js';
import { type Tagged, tagList, tagSpecifications, uniqueName } from './tags.js';

const MACHINE = { ImageId: 'ami-0123456789abcdef0', InstanceType: 't3.medium' } as const;

/** Its root volume has the same tags, and goes with it. */
export async function instance(
  { clients: { ec2 } }: Account,
  options: Tagged & {
    subnetId: string;
    groupIds?: string[];
    publicIp?: boolean;
    protected?: boolean;
    stopped?: boolean;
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
  options: Tagged & { subnetIds: string[]; groupIds?: string[]; size?: number; name?: string },
) {
  const { subnetIds, groupIds, size = 1, name = uniqueName('nodes-'), tags } = options;
  const { LaunchTemplate } = await ec2.createLaunchTemplate({
    LaunchTemplateName: name,
    LaunchTemplateData: { ...MACHINE, SecurityGroupIds: groupIds },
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
