import * as aws from '../../aws/index.js';

/** Where a cluster's controllers put what they make. */
export interface Site {
  account: aws.Account;
  /** The cluster's name in the tags. */
  tagName: string;
  vpcId: string;
  /** Public, in two zones. */
  subnetIds: string[];
  nodeGroupId: string;
}

/** A VPC with two public subnets. */
export async function publicNetwork(account: aws.Account, tags?: aws.Tags, subnetTags = tags) {
  const { vpcId, internetGatewayId } = await aws.network(account, { tags });
  const subnet = () => aws.subnet(account, { vpcId, tags: subnetTags });
  const subnetIds = [await subnet(), await subnet()];
  const routeTableId = await aws.routeTable(account, { vpcId, subnetIds, internetGatewayId, tags });
  return { vpcId, internetGatewayId, subnetIds, routeTableId };
}

/** With a `baseline`: the census that a perfect teardown returns to, which has the VPC if it is the customer's. */
export async function clusterNetwork<T>(account: aws.Account, customers: boolean, build: () => Promise<T>) {
  const before = customers ? undefined : await aws.census(account);
  const network = await build();
  return { network, baseline: before ?? (await aws.census(account)) };
}
