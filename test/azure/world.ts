import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, onTestFinished, vi } from 'vitest';
import { openDecom } from '../../dist/client/index.js';
import { installRuntime, startWorker } from '../../dist/workers/worker.js';
import * as azure from '../sandbox/azure/index.js';
import { openShell } from '../sandbox/shell.js';
import { QUICK, unique } from '../world.js';

export const lower = (...ids: string[]): string[] => ids.map((id) => id.toLowerCase()).sort();

/** A subscription with a secret for decom, and a neighbour whose name starts like the cluster's. */
export async function openAzureWorld(options: azure.AzureSandboxOptions = {}) {
  const sandbox = await azure.startAzureSandbox({ pace: 0.001, ...options });
  const { subscription } = sandbox;
  const shell = openShell(sandbox.url);
  onTestFinished(async () => {
    shell.close();
    await sandbox.stop();
  });
  const secret = subscription.issueSecret();
  const name = unique('prod');
  const neighbour = await azure.smallCluster(subscription, `${name}-2`);
  let before = await azure.census(subscription);
  return {
    sandbox,
    subscription,
    shell,
    secret,
    name,
    neighbour,
    tags: azure.ownedBy(name),
    request: { name, azure: { subscriptionId: subscription.id, resourceGroup: name } },
    flags: [name, '--subscription', subscription.id, '--resource-group', name],
    /** Points this process at the sandbox, and at nothing else. */
    useSecret(chosen: azure.Secret = secret) {
      for (const key of Object.keys(process.env)) if (!(key in shell.env)) vi.stubEnv(key, undefined);
      for (const [key, value] of Object.entries({ ...shell.settings, ...sandbox.env(chosen) })) vi.stubEnv(key, value);
    },
    /** All that exists now must survive unchanged. */
    async markBaseline() {
      before = await azure.census(subscription);
    },
    /** The ids, in lower case, that were made since the baseline and still exist. Fails if anything older has changed. */
    async leftovers() {
      const now = await azure.census(subscription);
      expect(now).toMatchObject(before);
      return lower(...Object.keys(now).filter((id) => !(id in before)));
    },
    changes: () => sandbox.calls.filter((call) => call.mutating),
  };
}

/** A worker in this process for the file's tests, which then drive it through the library. */
export function useAzureWorker() {
  const temporal = {
    connection: { address: inject('temporalAddress') },
    namespace: 'default',
    taskQueue: unique('test'),
  };
  const home = mkdtempSync(join(tmpdir(), 'decom-'));
  let worker: Awaited<ReturnType<typeof startWorker>>;
  beforeAll(async () => {
    installRuntime('ERROR');
    worker = await startWorker(temporal, home);
    await worker.allowChanges();
  });
  afterAll(async () => {
    await worker.stop();
    rmSync(home, { recursive: true });
  });

  return async (options: azure.AzureSandboxOptions = {}, timing = {}) => {
    const world = await openAzureWorld(options);
    world.useSecret();
    const decom = await openDecom({ temporal, home, timing: { ...QUICK, ...timing } });
    onTestFinished(async () => {
      await decom.cancel(world.name).catch(() => undefined);
      await decom.close();
    });
    return {
      ...world,
      decom,
      /** Runs until it ends, or only a person can help. */
      remove: (more = {}) => decom.delete({ ...world.request, ...more }, { untilBlocked: true }),
      plan: (more = {}) => decom.plan({ ...world.request, ...more }),
      settled: () => decom.follow(world.name, { untilBlocked: true }),
      ended: () => decom.follow(world.name),
    };
  };
}

/** The request for a cluster that lies in someone else's group. */
export const inGroup = ({ id }: azure.Subscription, groupId: string) => ({
  azure: { subscriptionId: id, resourceGroup: azure.nameOf(groupId) },
});
