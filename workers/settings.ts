import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { ClientConnectConfig } from '@temporalio/envconfig';
import { messageOf, RequestError } from '../model/errors.js';

/** How to reach a Temporal server. */
export interface TemporalSettings {
  connection: ClientConnectConfig['connectionOptions'];
  namespace: string;
}

export interface ConfiguredTemporal extends TemporalSettings {
  taskQueue: string;
}

export function defaultHome(): string {
  const { DECOM_HOME, XDG_STATE_HOME } = process.env;
  return resolve(DECOM_HOME || join(XDG_STATE_HOME || join(homedir(), '.local/state'), 'decom'));
}

/** From `TEMPORAL_*` and Temporal's profiles. With no address there, decom runs its own server. */
export async function configuredTemporal(): Promise<ConfiguredTemporal | undefined> {
  const { loadClientConfigProfile, loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    if (!loadClientConfigProfile().address) return undefined;
    const { connectionOptions, namespace } = loadClientConnectConfig();
    const taskQueue = process.env.TEMPORAL_TASK_QUEUE || 'decom';
    return { connection: connectionOptions, namespace: namespace || 'default', taskQueue };
  } catch (error) {
    throw new RequestError(`The Temporal settings cannot be used: ${messageOf(error)}`);
  }
}
