import { randomUUID } from 'node:crypto';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { RDS } from '@aws-sdk/client-rds';
import { Route53 } from '@aws-sdk/client-route-53';
import type { Cloud } from './cloud.js';
import type { AccessKey, Identities } from './identity.js';
import { addManagedInterface, type ManagedInterface, removeManagedInterfaces } from './managed-interfaces.js';
import { actionMatches } from './protocol.js';

/** Each takes both `send(new DescribeVpcsCommand({}))` and `describeVpcs({})`. None retries. */
export function createClients(endpoint: string, region: string, key: AccessKey) {
  const config = () => ({ endpoint, region, credentials: { ...key }, maxAttempts: 1 });
  return {
    ec2: new EC2(config()),
    elb: new ElasticLoadBalancing(config()),
    elbv2: new ElasticLoadBalancingV2(config()),
    autoscaling: new AutoScaling(config()),
    rds: new RDS(config()),
    route53: new Route53(config()),
  };
}
export type Clients = ReturnType<typeof createClients>;

export class Account {
  readonly id: string;
  /** The test's own: bound by the rules and the delays, but never denied, throttled, recorded or shown a stale page. */
  readonly clients: Clients;

  constructor(
    url: string,
    readonly region: string,
    private readonly identities: Identities,
    private readonly cloud: Cloud,
  ) {
    this.id = identities.addAccount();
    const key = identities.issueKey({ accountId: this.id, arn: `arn:aws:iam::${this.id}:user/admin`, admin: true });
    this.clients = createClients(url, region, key);
  }

  issueKey(): AccessKey {
    return this.identities.issueKey({ accountId: this.id, arn: `arn:aws:iam::${this.id}:user/operator` });
  }

  revokeKey(accessKeyId: string): void {
    const principal = this.identities.principals.get(accessKeyId);
    if (principal?.accountId !== this.id) throw new Error(`Account ${this.id} has no key ${accessKeyId}`);
    principal.revoked = true;
  }

  /** Takes an IAM action, which may end in `*`. */
  deny(action: string): void {
    this.identities.denials.get(this.id)!.add(action);
  }

  /** Lifts the denials that `action` covers. */
  allow(action: string): void {
    const denials = this.identities.denials.get(this.id)!;
    for (const denied of denials) if (actionMatches(action, denied)) denials.delete(denied);
  }

  /** Puts an interface in a subnet as another AWS service would. No public API can. */
  async addManagedInterface(subnetId: string, managed: Omit<ManagedInterface, 'parent'>) {
    const region = this.cloud.region(this.id, this.region);
    const change = <T>(work: () => Promise<T>) => this.cloud.turn(() => region.change(work));
    const id = await change(() => addManagedInterface(region, subnetId, { ...managed, parent: randomUUID() }));
    return { id, remove: () => change(() => removeManagedInterfaces(region, [id])) };
  }
}
