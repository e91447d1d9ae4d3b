import type { Account } from '../account.js';
import { type Tagged, tagSpecifications } from './tags.js';

export interface EndpointOptions extends Tagged {
  vpcId: string;
  subnetIds: string[];
  groupIds?: string[];
  serviceName?: string;
}

export async function interfaceEndpoint(account: Account, options: EndpointOptions) {
  const { vpcId, subnetIds, groupIds, serviceName = `com.amazonaws.${account.region}.sts`, tags } = options;
  const { VpcEndpoint } = await account.clients.ec2.createVpcEndpoint({
    VpcEndpointType: 'Interface',
    VpcId: vpcId,
    SubnetIds: subnetIds,
    SecurityGroupIds: groupIds,
    ServiceName: serviceName,
    TagSpecifications: tagSpecifications(tags, 'vpc-endpoint'),
  });
  return VpcEndpoint!.VpcEndpointId!;
}

/** With a `consumer`, an endpoint connects to it, from this account or from another. */
export async function endpointService(
  account: Account,
  options: Tagged & { loadBalancerArn: string; consumer?: EndpointOptions & { account?: Account } },
) {
  const { loadBalancerArn, consumer, tags } = options;
  const { ServiceConfiguration } = await account.clients.ec2.createVpcEndpointServiceConfiguration({
    NetworkLoadBalancerArns: [loadBalancerArn],
    AcceptanceRequired: false,
    TagSpecifications: tagSpecifications(tags, 'vpc-endpoint-service'),
  });
  const [serviceId, serviceName] = [ServiceConfiguration!.ServiceId!, ServiceConfiguration!.ServiceName!];
  const endpointId = consumer && (await interfaceEndpoint(consumer.account ?? account, { ...consumer, serviceName }));
  return { serviceId, serviceName, endpointId };
}
