import pLimit from 'p-limit';
import { MotoClient } from './moto-client.js';
import { Region } from './region.js';

/** How long AWS takes over each thing, in milliseconds. */
export interface Delays {
  loadBalancerInterfaces: number;
  instance: number;
  natGateway: number;
  endpoint: number;
  snapshot: number;
}

export const pacedDelays = (pace: number): Delays => ({
  loadBalancerInterfaces: 30_000 * pace,
  instance: 45_000 * pace,
  natGateway: 60_000 * pace,
  endpoint: 90_000 * pace,
  snapshot: 20_000 * pace,
});

/** Every account's regions, and the work that AWS does in the background. */
export class Cloud {
  readonly regions: Region[] = [];
  // A rule takes several calls to moto, and nothing may come between its check and its change.
  private readonly exclusive = pLimit(1);
  private readonly pending: { due: number; region: Region; finish: () => unknown }[] = [];

  constructor(
    private readonly motoUrl: string,
    readonly settings: { delays: Delays; listingLagMs: number },
  ) {}

  region(accountId: string, name: string): Region {
    const known = this.regions.find((region) => region.accountId === accountId && region.name === name);
    if (known) return known;
    const region = new Region(this, accountId, name, new MotoClient(this.motoUrl, accountId, name));
    this.regions.push(region);
    return region;
  }

  later(region: Region, delay: keyof Delays, finish: () => unknown): void {
    this.pending.push({ due: Date.now() + this.settings.delays[delay], region, finish });
    this.pending.sort((a, b) => a.due - b.due);
  }

  /** Background work is caught up on before each request: only a request could notice it, so it needs no timer. */
  turn<T>(work: () => Promise<T>): Promise<T> {
    return this.exclusive(async () => {
      while (this.pending[0] && this.pending[0].due <= Date.now()) {
        const { due, region, finish } = this.pending.shift()!;
        await region.change(async () => finish(), due);
      }
      return work();
    });
  }
}
