import { addManagedInterface, interfacesOf, removeManagedInterfaces } from '../managed-interfaces.js';
import { AwsError } from '../protocol.js';
import type { Region } from '../region.js';
import { refuseReserved } from '../services/tags.js';
import { pluck } from '../xml.js';
import type { Rule, Rules } from './rule.js';

const MAX_TAGGED = 20;

function checkTagBatch(ids: string[]): void {
  if (ids.length < 1 || ids.length > MAX_TAGGED) {
    throw new AwsError('ValidationError', `Between 1 and ${MAX_TAGGED} resources can be described at a time`);
  }
}

async function checkExist(region: Region, arns: string[]): Promise<void> {
  for (const arn of arns) {
    if (arn.includes(':loadbalancer/')) await region.get('loadBalancers', arn);
    if (arn.includes(':targetgroup/')) await region.get('targetGroups', arn);
  }
}

/** The ids are taken now, since a new load balancer may have the same name before they go. */
function lingerInterfaces(region: Region, parent: string): void {
  const ids = interfacesOf(region, parent);
  region.later('loadBalancerInterfaces', () => removeManagedInterfaces(region, ids));
}

const setGroups: Rule = async ({ region, input, forward }) => {
  const result = await forward();
  for (const id of interfacesOf(region, input.LoadBalancerArn ?? input.LoadBalancerName)) {
    region.managedInterfaces.get(id)!.groupIds = pluck(input, 'SecurityGroups');
  }
  return result;
};

export const classicLoadBalancerRules: Rules = {
  ApplySecurityGroupsToLoadBalancer: setGroups,

  async RemoveTags({ region, input, forward }) {
    const names = pluck(input, 'LoadBalancerNames');
    if (names.length !== 1) throw new AwsError('ValidationError', 'Only one load balancer can be named at a time');
    await region.get('classicLoadBalancers', names[0]);
    refuseReserved(pluck(input, 'Tags.Key'), 'ValidationError');
    return forward();
  },

  async CreateLoadBalancer({ region, input: { LoadBalancerName: name, Scheme }, forward }) {
    const result = await forward();
    const balancer = await region.get('classicLoadBalancers', name);
    for (const subnetId of pluck(balancer, 'Subnets')) {
      await addManagedInterface(region, subnetId, {
        parent: name,
        description: `ELB ${name}`,
        interfaceType: 'interface',
        requesterId: 'amazon-elb',
        groupIds: pluck(balancer, 'SecurityGroups'),
        public: Scheme !== 'internal',
      });
    }
    return result;
  },

  async DeleteLoadBalancer({ region, input: { LoadBalancerName }, forward }) {
    lingerInterfaces(region, LoadBalancerName);
    return forward();
  },

  async DescribeTags({ input, forward }) {
    checkTagBatch(pluck(input, 'LoadBalancerNames'));
    return forward();
  },
};

export const loadBalancerRules: Rules = {
  SetSecurityGroups: setGroups,

  async RemoveTags({ region, input, forward }) {
    await checkExist(region, pluck(input, 'ResourceArns'));
    refuseReserved(pluck(input, 'TagKeys'), 'ValidationError');
    return forward();
  },

  async CreateLoadBalancer({ region, input, forward }) {
    const result = await forward();
    const balancer = result.LoadBalancers[0];
    const network = input.Type === 'network';
    const mappings = [...pluck(input, 'Subnets').map((SubnetId) => ({ SubnetId })), ...pluck(input, 'SubnetMappings')];
    for (const { SubnetId, AllocationId } of mappings) {
      const NetworkInterfaceId = await addManagedInterface(region, SubnetId, {
        parent: balancer.LoadBalancerArn,
        description: `ELB ${network ? 'net' : 'app'}/${input.Name}/${balancer.LoadBalancerArn.split('/').at(-1)}`,
        interfaceType: network ? 'network_load_balancer' : 'interface',
        requesterId: network ? '000000000004' : 'amazon-elb',
        groupIds: pluck(input, 'SecurityGroups'),
        public: input.Scheme !== 'internal',
      });
      if (AllocationId) await region.call('ec2', 'AssociateAddress', { AllocationId, NetworkInterfaceId });
    }
    return result;
  },

  async DeleteLoadBalancer({ region, input: { LoadBalancerArn: arn }, forward }) {
    if (!(await region.find('loadBalancers', arn))) return {};
    const attributes = await region.call('elbv2', 'DescribeLoadBalancerAttributes', { LoadBalancerArn: arn });
    if (pluck(attributes, 'Attributes').some((a) => a.Key === 'deletion_protection.enabled' && a.Value === 'true')) {
      const message = `Load balancer '${arn}' cannot be deleted because deletion protection is enabled`;
      throw new AwsError('OperationNotPermitted', message);
    }
    if ((await region.where('endpointServices', 'networkLoadBalancerArnSet', arn)).length) {
      const message = `Load balancer '${arn}' cannot be deleted because it is currently associated with another service`;
      throw new AwsError('ResourceInUse', message);
    }
    lingerInterfaces(region, arn);
    return forward();
  },

  async DeleteTargetGroup({ region, input: { TargetGroupArn: arn }, forward }) {
    const group = await region.find('targetGroups', arn);
    if (!group) return {};
    // moto looks at listeners' rules, and misses their default actions.
    for (const LoadBalancerArn of pluck(group, 'LoadBalancerArns')) {
      const listeners = await region.call('elbv2', 'DescribeListeners', { LoadBalancerArn });
      if (JSON.stringify(listeners).includes(arn)) {
        throw new AwsError('ResourceInUse', `Target group '${arn}' is currently in use by a listener or a rule`);
      }
    }
    return forward();
  },

  async DescribeTags({ region, input, forward }) {
    const arns: string[] = pluck(input, 'ResourceArns');
    checkTagBatch(arns);
    await checkExist(region, arns);
    return forward();
  },
};
