import { type Api, isMutating } from './protocol.js';
import type { AwsRequest } from './request.js';
import { throttled } from './wire.js';

type Limit = [name: string, burst: number, perSecond: number];

/** Calls a second, for each action. AWS publishes those of logs, events and tag; the others are estimates. */
const PER_ACTION: Partial<Record<Api, number>> = {
  logs: 10,
  events: 50,
  tag: 15,
  cloudformation: 10,
  eks: 10,
  efs: 10,
};

function limitsOf({ api, action, params }: AwsRequest): Limit[] {
  if (api === 'elb' || api === 'elbv2') {
    const all: Limit = [api, 40, 10];
    return isMutating(action) ? [all, [`${api} mutations`, 20, 3]] : [all];
  }
  if (api === 'route53') return [[api, 5, 5]];
  if (api === 'iam') return [[api, 40, 15]];
  const rate = PER_ACTION[api];
  if (rate) return [[`${api} ${action}`, rate, rate]];
  if (api !== 'ec2') return [];
  if (action === 'DeleteNatGateway') return [[action, 10, 1]];
  if (action === 'DeleteVpcEndpoints') return [[action, 4, 0.3]];
  if (isMutating(action)) return [[action, 50, 5]];
  const narrowed = Object.keys(params).length > 0;
  return narrowed ? [[action, 100, 20]] : [[`${action} unfiltered`, 50, 10]];
}

/** AWS's token buckets, for each account and region. They refill in real time, whatever the pace. */
export class RateLimits {
  private readonly buckets = new Map<string, { tokens: number; at: number }>();

  take(accountId: string, request: AwsRequest): void {
    const now = Date.now();
    const buckets = limitsOf(request).map(([name, burst, perSecond]) => {
      const key = `${accountId} ${request.region} ${name}`;
      const { tokens, at } = this.buckets.get(key) ?? { tokens: burst, at: now };
      const bucket = { tokens: Math.min(burst, tokens + ((now - at) / 1000) * perSecond), at: now };
      this.buckets.set(key, bucket);
      return bucket;
    });
    if (buckets.some(({ tokens }) => tokens < 1)) throw throttled(request.api);
    for (const bucket of buckets) bucket.tokens -= 1;
  }
}
