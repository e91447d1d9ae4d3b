import { AwsError, isMutating } from './protocol.js';
import type { AwsRequest } from './request.js';

type Limit = [name: string, burst: number, perSecond: number];

function limitsOf({ api, action, params }: AwsRequest): Limit[] {
  if (api === 'elb' || api === 'elbv2') {
    const all: Limit = [api, 40, 10];
    return isMutating(action) ? [all, [`${api} mutations`, 20, 3]] : [all];
  }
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
    if (buckets.some(({ tokens }) => tokens < 1)) {
      throw request.api === 'ec2'
        ? new AwsError('RequestLimitExceeded', 'Request limit exceeded.', 503)
        : new AwsError('Throttling', 'Rate exceeded');
    }
    for (const bucket of buckets) bucket.tokens -= 1;
  }
}
