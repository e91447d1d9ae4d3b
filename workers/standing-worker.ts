import { setTimeout as sleep } from 'node:timers/promises';
import type { Operations } from './operations.js';
import type { ConfiguredTemporal } from './settings.js';
import { installRuntime, startWorker } from './worker.js';

const RECONNECT_MS = 2000;

export interface StandingOptions {
  temporal: ConfiguredTemporal;
  home: string;
  operations: Operations;
  /** Wait for a server that is not up yet, rather than fail. */
  patient: boolean;
  stop: AbortSignal;
  onReady(): void;
}

/** Serves a configured server's task queue. Resolves once it has drained, and rejects if the worker fails. */
export async function runWorker({
  temporal,
  home,
  operations,
  patient,
  stop,
  onReady,
}: StandingOptions): Promise<void> {
  const { log, hooks } = operations;
  installRuntime(hooks.logger);
  while (!stop.aborted) {
    const worker = await startWorker(temporal, home, undefined, hooks).catch((error: unknown) => {
      if (!patient) throw error;
      log.error({ error }, `The worker cannot start at ${temporal.connection.address}; it tries again`);
    });
    if (worker) {
      await worker.allowChanges();
      log.info(`Serving the task queue ${temporal.taskQueue} at ${temporal.connection.address}`);
      onReady();
      if (stop.aborted) await worker.stop();
      else stop.addEventListener('abort', () => void worker.stop());
      return worker.ended;
    }
    await sleep(RECONNECT_MS, undefined, { signal: stop }).catch(() => undefined);
  }
}
