import { type Moto, startMoto } from '../sandbox/aws/index.js';
import { type Kubernetes, startKubernetes } from '../sandbox/kubernetes/index.js';

/** What costs too much to start for each run. Each is started when first needed. */
export class Servers {
  private moto?: Promise<Moto>;
  private manager?: Promise<Kubernetes>;
  private readonly workloads: Promise<Kubernetes>[] = [];
  private readonly idle: Kubernetes[] = [];

  constructor(private readonly givenMotoUrl?: string) {}

  async motoUrl(): Promise<string> {
    if (this.givenMotoUrl) return this.givenMotoUrl;
    this.moto ??= startMoto();
    return (await this.moto).url;
  }

  /** All runs share it, each in namespaces of its own. */
  management(): Promise<Kubernetes> {
    this.manager ??= startKubernetes();
    return this.manager;
  }

  /** One run at a time has each. */
  async borrowWorkload(): Promise<Kubernetes> {
    const idle = this.idle.pop();
    if (idle) return idle;
    const starting = startKubernetes({ crds: false });
    this.workloads.push(starting);
    return starting;
  }

  async giveBack(workload: Kubernetes): Promise<void> {
    await workload.reset();
    this.idle.push(workload);
  }

  async stop(): Promise<void> {
    await Promise.allSettled(
      [this.moto, this.manager, ...this.workloads].map(async (server) => (await server)?.stop()),
    );
  }
}
