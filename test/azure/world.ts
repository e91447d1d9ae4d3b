import { expect, onTestFinished } from 'vitest';
import * as azure from '../sandbox/azure/index.js';
import { openShell } from '../sandbox/shell.js';
import { enter, unique, useLibrary } from '../world.js';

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
    useSecret: (chosen: azure.Secret = secret) => enter(shell, sandbox.env(chosen)),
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

export function useAzureWorker() {
  const withLibrary = useLibrary();
  return async (options: azure.AzureSandboxOptions = {}, timing = {}) => {
    const world = await openAzureWorld(options);
    world.useSecret();
    return withLibrary(world, timing);
  };
}

/** The request for a cluster that lies in someone else's group. */
export const inGroup = ({ id }: azure.Subscription, groupId: string) => ({
  azure: { subscriptionId: id, resourceGroup: azure.nameOf(groupId) },
});
