import { smallCluster } from '../sandbox/aws/index.js';
import { capiCluster } from '../sandbox/kubernetes/index.js';
import { waitFor } from '../sandbox/kubernetes/wait.js';
import { type Scenario, say } from './stage.js';

export const capi: Scenario = async ({ account, managementCluster, atEnd, check }) => {
  const management = await managementCluster();
  say('Building the Cluster API cluster fleet/prod-eu, with an orphaned AWSMachine, and its neighbour prod-eu-2');
  await smallCluster(account, 'prod-eu-2');
  const cluster = await capiCluster({ management, account, name: 'prod-eu', namespace: 'fleet', orphanedMachines: 1 });
  atEnd(cluster.stop);

  say('Without decom: kubectl delete cluster prod-eu');
  await management.api.delete(cluster.cluster);
  const complaint = async () => (await management.api.get(cluster.infrastructure))?.status.conditions?.[0].message;
  await waitFor('the provider to fail', async () => (await complaint())?.includes('DependencyViolation'));
  console.log(`The cluster stays in Deleting. Its AWSCluster says: ${await complaint()}`);

  return {
    args: ['prod-eu', '--platform', 'capi', '--namespace', 'fleet'],
    async check() {
      if (await management.api.get(cluster.cluster)) throw new Error('The Cluster object is still there.');
      await check(account, cluster.baseline);
    },
  };
};
