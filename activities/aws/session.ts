import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import pLimit, { type LimitFunction } from 'p-limit';
import type { CredentialsSource } from '../access.js';
import { type ClientSettings, makeClient } from './clients.js';
import { pinnedCredentials } from './credentials.js';

export interface Aws {
  account: string;
  region: string;
  callerArn: string;
  /** The cluster's names in tags. */
  tagNames: string[];
  settings: ClientSettings;
  ec2: EC2;
  elb: ElasticLoadBalancing;
  elbv2: ElasticLoadBalancingV2;
  autoScaling: AutoScaling;
}

/** For calls that take one resource each. */
export function fewAtOnce(): LimitFunction {
  return pLimit(8);
}

export async function openSession(
  reference: CredentialsSource,
  region: string,
  tagNames: string[],
  pin?: string,
): Promise<Aws> {
  const { identity, credentials } = await pinnedCredentials(reference, region, pin);
  const settings = { region, credentials, profile: reference.profile, account: identity.account };
  return {
    account: identity.account,
    region,
    callerArn: identity.arn,
    tagNames,
    settings,
    ec2: makeClient(EC2, 'ec2', settings),
    elb: makeClient(ElasticLoadBalancing, 'elasticloadbalancing', settings),
    elbv2: makeClient(ElasticLoadBalancingV2, 'elasticloadbalancing', settings),
    autoScaling: makeClient(AutoScaling, 'autoscaling', settings),
  };
}
