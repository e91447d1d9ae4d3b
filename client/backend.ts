import { Client, Connection } from '@temporalio/client';
import { messageOf } from '../model/errors.js';
import type { PlanInput, PlanResult } from '../model/protocol.js';
import { dataConverter } from '../workers/codec.js';
import type { TemporalSettings } from '../workers/settings.js';

/** Where deletions run: on a configured Temporal server with workers of its own, or on the embedded one. */
export interface Backend {
  /** Whether a deletion goes on after this process has ended. */
  workersStay: boolean;
  /** False where there is no server to ask yet, so that a first `plan` or `list` starts none. */
  mayHaveDeletions(): boolean;
  client(): Promise<Client>;
  uiUrl(): Promise<string | undefined>;
  taskQueue(id: string): string;
  plan(input: PlanInput): Promise<PlanResult>;
  isServed(id: string): Promise<boolean>;
  isServedElsewhere(id: string): Promise<boolean>;
  /** Runs `ask` with a worker that answers for the deletion, without resuming it. */
  whileAnswering<T>(id: string, ask: () => Promise<T>): Promise<T>;
  /** Has the deletion carried on, once `prepare` has run. `takeOver` asks for this process's credentials to be used. */
  serve(id: string, takeOver: boolean, prepare: () => Promise<void>): Promise<void>;
  resumeCommand(id: string): string;
  close(): Promise<void>;
}

export async function connectTo({ connection, namespace }: TemporalSettings): Promise<Client> {
  const { address, tls, apiKey, metadata } = connection;
  try {
    // A server that was down for a while should be found again in seconds.
    const channelArgs = { 'grpc.max_reconnect_backoff_ms': 1000 };
    return new Client({
      connection: await Connection.connect({ address, tls, apiKey, metadata, channelArgs }),
      namespace,
      dataConverter,
    });
  } catch (error) {
    throw new Error(`Temporal at ${address} cannot be reached: ${messageOf(error)}`);
  }
}

export async function planHere(input: PlanInput): Promise<PlanResult> {
  const [{ plan }, { cloudOpener }] = await Promise.all([
    import('../activities/plan.js'),
    import('../activities/cloud.js'),
  ]);
  return plan(cloudOpener(), input);
}

const ANSWER_LIMIT_MS = 5000;

/** A query waits for a worker for ever. This gives nothing if none answers soon. */
export function askQuickly<T>(client: Client, query: () => Promise<T>): Promise<T | undefined> {
  return client.withDeadline(Date.now() + ANSWER_LIMIT_MS, query).catch(() => undefined);
}
