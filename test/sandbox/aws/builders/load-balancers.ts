import type { Account } from '../account.js';
import { type Tagged, tagList, uniqueName } from './tags.js';

interface LoadBalancerOptions extends Tagged {
  subnetIds: string[];
  groupIds?: string[];
  name?: string;
  internal?: boolean;
}

interface ModernOptions extends LoadBalancerOptions {
  /** Each gets a listener. */
  targetGroupArns?: string[];
  protected?: boolean;
}

const schemeOf = ({ internal }: LoadBalancerOptions) => (internal ? 'internal' : 'internet-facing');

/** Returns its name. Without groups it gets an untagged `default_elb_…` group. */
export async function classicLoadBalancer({ clients: { elb } }: Account, options: LoadBalancerOptions) {
  const { subnetIds, groupIds, name = uniqueName('a'), tags } = options;
  await elb.createLoadBalancer({
    LoadBalancerName: name,
    Scheme: schemeOf(options),
    Subnets: subnetIds,
    SecurityGroups: groupIds,
    Listeners: [{ Protocol: 'TCP', LoadBalancerPort: 80, InstancePort: 30080 }],
    Tags: tagList(tags),
  });
  return name;
}

async function modernLoadBalancer(
  { clients: { elbv2 } }: Account,
  Type: 'network' | 'application',
  options: ModernOptions,
) {
  const { subnetIds, groupIds, name = uniqueName('k8s-'), targetGroupArns = [], tags } = options;
  const { LoadBalancers } = await elbv2.createLoadBalancer({
    Type,
    Name: name,
    Scheme: schemeOf(options),
    Subnets: subnetIds,
    SecurityGroups: groupIds,
    Tags: tagList(tags),
  });
  const LoadBalancerArn = LoadBalancers![0]!.LoadBalancerArn!;
  for (const [index, TargetGroupArn] of targetGroupArns.entries()) {
    await elbv2.createListener({
      LoadBalancerArn,
      Protocol: Type === 'network' ? 'TCP' : 'HTTP',
      Port: 80 + index,
      DefaultActions: [{ Type: 'forward', TargetGroupArn }],
    });
  }
  if (options.protected) {
    await elbv2.modifyLoadBalancerAttributes({
      LoadBalancerArn,
      Attributes: [{ Key: 'deletion_protection.enabled', Value: 'true' }],
    });
  }
  return LoadBalancerArn;
}

/** Returns its ARN. */
export const networkLoadBalancer = (account: Account, options: ModernOptions) =>
  modernLoadBalancer(account, 'network', options);

/** Returns its ARN. */
export const applicationLoadBalancer = (account: Account, options: ModernOptions) =>
  modernLoadBalancer(account, 'application', options);

/** Returns its ARN. */
export async function targetGroup(
  { clients: { elbv2 } }: Account,
  options: Tagged & { vpcId: string; name?: string; protocol?: 'TCP' | 'HTTP' },
) {
  const { vpcId, name = uniqueName('k8s-'), protocol = 'TCP', tags } = options;
  const { TargetGroups } = await elbv2.createTargetGroup({
    Name: name,
    VpcId: vpcId,
    Protocol: protocol,
    Port: 30080,
    Tags: tagList(tags),
  });
  return TargetGroups![0]!.TargetGroupArn!;
}
