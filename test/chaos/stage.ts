import * as aws from '../sandbox/aws/index.js';
import * as azure from '../sandbox/azure/index.js';
import { type Kubernetes, writeKubeconfig } from '../sandbox/kubernetes/index.js';
import { openShell, type Shell } from '../sandbox/shell.js';
import type { Call, Faults } from './faults.js';
import { LISTING_LAG_MS, startProxy } from './proxy.js';
import type { Servers } from './servers.js';

export type Census = Record<string, string>;

export interface Credentials {
  expire(): void;
  /** What their owner does about it. */
  fix(): unknown;
  /** A process reads its environment only when it starts. */
  inEnvironment?: boolean;
}

const PACE = 0.02;

const AWS_FAULTS = {
  ec2: { throttle: { code: 'RequestLimitExceeded', status: 503 }, fail: { code: 'InternalError', status: 500 } },
  other: { throttle: { code: 'Throttling', status: 400 }, fail: { code: 'ServiceUnavailable', status: 503 } },
};

/** One run's shell, and the clouds and API servers that it reaches, each by way of the faults. */
export class Stage {
  readonly shell: Shell;
  private readonly endings: (() => unknown)[] = [];
  private readonly contexts: Record<string, Kubernetes> = {};

  private constructor(
    readonly name: string,
    private readonly sandbox: aws.AwsSandbox,
    private readonly servers: Servers,
    private readonly faults: Faults,
  ) {
    this.shell = openShell(sandbox.url);
    this.atEnd(() => sandbox.stop());
    this.atEnd(this.shell.close);
  }

  static async open(name: string, servers: Servers, faults: Faults): Promise<Stage> {
    const sandbox = await aws.startAwsSandbox({ motoUrl: await servers.motoUrl(), pace: PACE });
    return new Stage(name, sandbox, servers, faults);
  }

  atEnd(ending: () => unknown): void {
    this.endings.push(ending);
  }

  async close(): Promise<void> {
    for (const ending of this.endings.reverse()) await ending();
  }

  /** An account with a neighbour whose name starts like the cluster's. */
  async aws() {
    const { sandbox, shell, name } = this;
    const { account } = sandbox;
    this.disturbAws();
    let key = account.issueKey();
    shell.setKey(key);
    const credentials: Credentials = {
      expire: () => account.revokeKey(key.accessKeyId),
      fix() {
        key = account.issueKey();
        shell.setKey(key);
      },
    };
    const { loadBalancerName } = await aws.smallCluster(account, `${name}-2`);
    return {
      sandbox,
      account,
      credentials,
      census: () => aws.census(account),
      async vandalize() {
        await aws.volume(account, { tags: aws.ownedBy(name) });
        await account.clients.elb.deleteLoadBalancer({ LoadBalancerName: loadBalancerName });
      },
    };
  }

  /** A subscription with such a neighbour. */
  async azure() {
    const { shell, name } = this;
    const sandbox = await azure.startAzureSandbox({ pace: PACE });
    this.atEnd(() => sandbox.stop());
    const { subscription } = sandbox;
    const { url } = await this.proxy('cloud', sandbox);
    let secret: azure.Secret;
    const credentials: Credentials = {
      inEnvironment: true,
      expire: () => subscription.expireSecret(secret),
      fix() {
        secret = subscription.issueSecret();
        Object.assign(shell.env, sandbox.env(secret), {
          AZURE_AUTHORITY_HOST: url,
          AZURE_RESOURCE_MANAGER_ENDPOINT: url,
        });
      },
    };
    credentials.fix();
    const { groupId, ruleId } = await azure.smallCluster(subscription, `${name}-2`);
    return {
      subscription,
      credentials,
      census: () => azure.census(subscription),
      async vandalize() {
        await azure.disk(subscription, { groupId, tags: azure.ownedBy(name) });
        await subscription.client.delete(ruleId);
      },
    };
  }

  async management(): Promise<Kubernetes> {
    return this.addContext('management', await this.servers.management());
  }

  async workload(): Promise<Kubernetes> {
    const workload = await this.servers.borrowWorkload();
    this.atEnd(() => this.servers.giveBack(workload));
    return this.addContext('workload', workload);
  }

  /** Its `api` is direct, and its address, which goes into kubeconfigs, is the proxy's. */
  private async addContext(context: Call['to'], server: Kubernetes): Promise<Kubernetes> {
    const { url, ca } = await this.proxy(context, server);
    this.contexts[context] = { ...server, url, ca };
    await writeKubeconfig(this.shell.settings.KUBECONFIG, this.contexts);
    return this.contexts[context];
  }

  private async proxy(to: Call['to'], upstream: { url: string; ca?: string }) {
    const proxy = await startProxy(to, upstream, this.faults);
    this.atEnd(proxy.stop);
    return proxy;
  }

  private disturbAws(): void {
    const { sandbox, faults } = this;
    const unanswered = new WeakSet<aws.Call>();
    let hiddenChangeAt = 0;
    sandbox.before('*', async (call) => {
      const mishap = await faults.meet({ to: 'cloud', what: call.action, changes: call.mutating });
      if (mishap === 'throttle' || mishap === 'fail') {
        return AWS_FAULTS[call.action.startsWith('ec2:') ? 'ec2' : 'other'][mishap];
      }
      if (mishap) unanswered.add(call);
      if (!faults.listingsLag) return undefined;
      sandbox.listingLagMs = LISTING_LAG_MS;
      if (call.mutating) hiddenChangeAt = Date.now();
      else if (Date.now() - hiddenChangeAt < LISTING_LAG_MS) faults.hit('stale-listings');
      return undefined;
    });
    sandbox.after('*', (call) => (unanswered.has(call) ? 'drop-reply' : undefined));
  }
}
