import { census, smallCluster } from '../sandbox/azure/index.js';
import { gardenerShoot } from '../sandbox/kubernetes/index.js';
import { waitFor } from '../sandbox/kubernetes/wait.js';
import { azureFor } from './azure-stage.js';
import { type Scenario, say } from './stage.js';

export const gardener: Scenario = async (stage) => {
  const [{ subscription }, garden] = [await azureFor(stage), await stage.managementCluster()];
  say('Building the hibernated Shoot garden-shop/prod-eu on Azure, and its neighbour prod-eu-2');
  await smallCluster(subscription, 'prod-eu-2');
  const place = { garden, seed: garden, name: 'prod-eu', namespace: 'garden-shop' };
  const shoot = await gardenerShoot({ ...place, cloud: subscription, hibernated: true });
  stage.atEnd(shoot.stop);

  say('Without decom: its credentials have expired, and it is deleted');
  shoot.expireCredentials();
  await shoot.requestDeletion();
  await waitFor('the deadlock', async () => (await garden.api.get(shoot.controlPlane))?.metadata.deletionTimestamp);
  console.log(`The cloud controller crash-loops, and these Services stay: ${(await shoot.servicesLeft()).join(', ')}`);

  const args = ['prod-eu', '--platform', 'gardener', '--seed-context', 'management', '--namespace', 'garden-shop'];
  return {
    args,
    commands: { fix: ["writes working credentials into the owner's Secret", shoot.fixCredentials] },
    async play() {
      await stage.decom(['delete', ...args, '--yes', '--exit-when-blocked'], 3);
      say('The owner fixes the Secret. By itself that changes nothing: cloud-provider-config stays stale.');
      await shoot.fixCredentials();
      await stage.decom(['delete', ...args, '--yes']);
    },
    async check() {
      if (await garden.api.get(shoot.shoot)) throw new Error('The Shoot is still there.');
      stage.compare(`subscription ${subscription.id}`, await census(subscription), shoot.baseline);
    },
  };
};
