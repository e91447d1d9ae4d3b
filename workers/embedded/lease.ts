import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { temporalBinary } from './binary.js';
import { filesIn, type News, type Offer, reachKeeper, send } from './wire.js';

const KEEPER = fileURLToPath(new URL('./keeper.js', import.meta.url));
const KEEPER_LIMIT_MS = 60_000;

export interface LeaseOptions {
  home: string;
  /** Has an effect only if the server is not running yet. */
  withUi?: boolean;
  notify(notice: string): void;
}

/** Keeps the embedded server running until it is released, or this process ends. Emits `news`, and `keeper` on starting one. */
export class Lease extends EventEmitter {
  news?: News;
  private socket?: Socket;
  private released = false;
  private offers: Offer[] = [];

  constructor(private readonly options: LeaseOptions) {
    super();
    this.setMaxListeners(0);
  }

  /** Resolves to the server's address. */
  async acquire(): Promise<string> {
    await mkdir(filesIn(this.options.home).folder, { recursive: true, mode: 0o700 });
    await this.attach();
    const { address = '', error } = await this.until((news) => Boolean(news.address ?? news.error));
    if (error) throw new Error(error);
    return address;
  }

  servedBy(id: string): 'me' | 'another' | undefined {
    const byMe = this.news?.served.find(([served]) => served === id)?.[1];
    return byMe === undefined ? undefined : byMe ? 'me' : 'another';
  }

  async offer(offer: Offer): Promise<void> {
    this.offers.push(offer);
    if (this.socket) send(this.socket, offer);
    await this.until(() => (offer.takeOver ? this.servedBy(offer.id) === 'me' : this.servedBy(offer.id) !== undefined));
  }

  withdraw(id: string): void {
    this.offers = this.offers.filter((offer) => offer.id !== id);
    if (this.socket) send(this.socket, { id, takeOver: false, withdrawn: true });
  }

  /** Returns after the limit too. The deletion then shows as interrupted. */
  async untilServed(id: string, limitMs: number): Promise<void> {
    await Promise.race([this.until(() => this.servedBy(id) !== undefined), sleep(limitMs, undefined, { ref: false })]);
  }

  async release(): Promise<void> {
    this.released = true;
    if (this.socket && !this.socket.destroyed) await once(this.socket.end(), 'close').catch(() => undefined);
  }

  private async until(isAwaited: (news: News) => boolean): Promise<News> {
    while (!this.news || !(isAwaited(this.news) || this.news.error)) await once(this, 'news');
    return this.news;
  }

  private hear(news: News): void {
    this.news = news;
    this.emit('news');
  }

  private async attach(): Promise<void> {
    const { home, withUi, notify } = this.options;
    let deadline = Infinity;
    let keeperRuns = false;
    while (!this.released) {
      this.socket = await reachKeeper(home, (news) => this.hear(news));
      if (this.socket) break;
      if (Date.now() > deadline) throw new Error(`The embedded Temporal server cannot be started in ${home}`);
      if (!keeperRuns) {
        const args = [KEEPER, home, await temporalBinary(home, notify), ...(withUi ? ['--ui'] : [])];
        deadline = Math.min(deadline, Date.now() + KEEPER_LIMIT_MS);
        keeperRuns = true;
        // Detached, so that Ctrl-C in one terminal does not take the server from another.
        const keeper = spawn(process.execPath, args, { detached: true, stdio: 'ignore', cwd: home });
        keeper.once('exit', () => (keeperRuns = false)).unref();
        this.emit('keeper');
      }
      await sleep(25);
    }
    if (this.released) this.socket?.destroy();
    for (const offer of this.offers) if (this.socket) send(this.socket, offer);
    this.socket?.once('close', () => {
      this.attach().catch((error: Error) =>
        this.hear({ token: '', served: [], offeredByOthers: [], error: error.message }),
      );
    });
  }
}
