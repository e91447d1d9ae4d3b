import { census } from '../sandbox/azure/index.js';
import { azureServiceOperator } from '../sandbox/kubernetes/index.js';
import { waitFor } from '../sandbox/kubernetes/wait.js';
import { azureFor } from './azure-stage.js';
import { type Scenario, say } from './stage.js';

export const serviceOperator: Scenario = async (stage) => {
  const { subscription } = await azureFor(stage);
  const management = await stage.managementCluster();
  const { api } = management;
  say('Building the namespace apps: a StorageAccount whose name Azure refused, and a healthy one beside it');
  const operator = await azureServiceOperator({ management, subscription, namespace: 'apps' });
  stage.atEnd(operator.stop);
  const invalid = await operator.asoObject({ kind: 'StorageAccount', name: 'logs', azureName: 'Team_Logs' });
  const healthy = await operator.asoObject({ kind: 'StorageAccount', name: 'orders' });
  const baseline = await census(subscription);

  say('Without decom: kubectl delete storageaccount logs');
  await api.delete(invalid.ref);
  const error = await waitFor('the operator to fail', async () => operator.controllers.operator.lastError);
  console.log(`The object keeps its finalizer. Azure answers each DELETE with: ${(error as Error).message}`);

  return {
    command: 'unstick',
    commands: {},
    args: ['--namespace', 'apps'],
    async check() {
      if (await api.get(invalid.ref)) throw new Error('The stuck object is still there.');
      if (!(await api.get(healthy.ref))) throw new Error('The healthy object has gone.');
      stage.compare(`subscription ${subscription.id}`, await census(subscription), baseline);
    },
  };
};
