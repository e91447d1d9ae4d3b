import { existsSync } from 'node:fs';
import type { Client } from '@temporalio/client';
import { messageOf } from '../model/errors.js';
import { isUnstickId } from '../model/unstick.js';
import { Lease, type LeaseOptions } from '../workers/embedded/lease.js';
import { filesIn } from '../workers/embedded/wire.js';
import type { TemporalSettings } from '../workers/settings.js';
import type { RunningWorker } from '../workers/worker.js';
import { type Backend, connectTo, planHere } from './backend.js';

/** Each deletion has a task queue of its own, and one command at a time serves it, so two shells' credentials never mix. */
export class EmbeddedBackend implements Backend {
  readonly workersStay = false;
  readonly plan = planHere;
  private readonly lease: Lease;
  private settings?: Promise<TemporalSettings>;
  private connecting?: Promise<Client>;
  /** The deletions that this process has offered to serve, and its worker for those that it does. */
  private readonly workers = new Map<string, RunningWorker | undefined>();
  private adjusting = Promise.resolve();
  private failure?: unknown;

  constructor(private readonly options: LeaseOptions) {
    this.lease = new Lease(options).on('news', () => void this.adjustWorkers());
  }

  mayHaveDeletions(): boolean {
    return existsSync(filesIn(this.options.home).database);
  }

  client(): Promise<Client> {
    this.connecting ??= this.temporal().then(connectTo);
    return this.connecting;
  }

  async uiUrl(): Promise<string | undefined> {
    await this.temporal();
    return this.lease.news?.uiUrl;
  }

  taskQueue(id: string): string {
    return `decom-${id}`;
  }

  async isServed(id: string): Promise<boolean> {
    await this.temporal();
    const failure = this.failure ?? this.lease.news?.error;
    if (failure)
      throw new Error(`The deletion is interrupted: ${messageOf(failure)}\nResume it: ${this.resumeCommand(id)}`);
    return this.lease.servedBy(id) !== undefined;
  }

  async isServedElsewhere(id: string): Promise<boolean> {
    return this.lease.news?.offeredByOthers.includes(id) ?? false;
  }

  async whileAnswering<T>(id: string, ask: () => Promise<T>): Promise<T> {
    if (await this.isServed(id)) return ask();
    const worker = await this.startWorker(id);
    return ask().finally(() => worker.stop());
  }

  async serve(id: string, takeOver: boolean, prepare: () => Promise<void>): Promise<void> {
    // Started at once, to answer `prepare`. It changes nothing until it is this process's turn.
    const needsWorker = !this.workers.get(id) && (takeOver || !(await this.isServed(id)));
    const worker = needsWorker ? await this.startWorker(id) : this.workers.get(id);
    try {
      await this.lease.offer({ id, takeOver });
      await prepare();
    } catch (error) {
      if (needsWorker) await worker?.stop();
      throw error;
    }
    this.workers.set(id, worker);
    await this.adjustWorkers();
  }

  resumeCommand(id: string): string {
    return `decom ${isUnstickId(id) ? 'unstick' : 'delete'} ${id}`;
  }

  async close(): Promise<void> {
    this.lease.removeAllListeners('news');
    await this.adjusting;
    await Promise.all([...this.workers.values()].map((worker) => worker?.stop()));
    this.workers.clear();
    await (await this.connecting?.catch(() => undefined))?.connection.close();
    await this.lease.release();
  }

  private temporal(): Promise<TemporalSettings> {
    this.settings ??= this.lease.acquire().then((address) => ({ connection: { address }, namespace: 'default' }));
    return this.settings;
  }

  private async startWorker(id: string): Promise<RunningWorker> {
    const { installRuntime, startWorker } = await import('../workers/worker.js');
    // The status says what fails. A log would say it again, across the progress.
    installRuntime('ERROR', !process.env.DECOM_DEBUG);
    const worker = await startWorker({ ...(await this.temporal()), taskQueue: this.taskQueue(id) }, this.options.home);
    worker.ended.catch((error: unknown) => this.fail(error));
    return worker;
  }

  private adjustWorkers(): Promise<void> {
    this.adjusting = this.adjusting
      .then(async () => {
        for (const [id, running] of this.workers) {
          const server = this.lease.servedBy(id);
          if (server === 'me') {
            const worker = running ?? (await this.startWorker(id));
            this.workers.set(id, worker);
            await worker.allowChanges();
          } else if (server === 'another' && running) {
            this.workers.set(id, undefined);
            await running.stop();
          }
        }
      })
      .catch((error: unknown) => this.fail(error));
    return this.adjusting;
  }

  private fail(error: unknown): void {
    this.failure = error;
  }
}
