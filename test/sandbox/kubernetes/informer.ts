import { AsyncLocalStorage } from 'node:async_hooks';
import { request } from 'node:http';

const controllersPass = new AsyncLocalStorage<true>();

/** Reads in `pass` may come from the informer, as a real controller's do. A test's own reads never do. */
export const withInformer = <T>(pass: () => T): T => controllersPass.run(true, pass);

/** Remembers reads until anything at all is written, so that idle controllers cost next to nothing. */
export class Informer {
  private reads = new Map<string, unknown>();

  /** Hears of everyone's writes from etcd itself. Returns what ends that. */
  async watch(etcdUrl: string): Promise<() => Promise<void>> {
    const everyKey = { key: 'AA==', range_end: 'AA==' };
    const watch = request(`${etcdUrl}/v3/watch`, { method: 'POST', agent: false });
    await new Promise((resolve, reject) => {
      watch.on('error', reject).end(JSON.stringify({ create_request: everyKey }));
      watch.on('response', (events) => resolve(events.on('error', reject).on('data', () => this.forget())));
    });
    return async () => void watch.destroy();
  }

  forget(): void {
    this.reads = new Map();
  }

  async read<T>(path: string, fetch: () => Promise<T>): Promise<T> {
    if (!controllersPass.getStore()) return fetch();
    // A write during the fetch replaces the map, so what was fetched is not kept.
    const { reads } = this;
    if (!reads.has(path)) reads.set(path, await fetch());
    return structuredClone(reads.get(path)) as T;
  }
}
