import { census, standardCluster } from '../sandbox/aws/index.js';
import { type Scenario, say } from './stage.js';

export const standard: Scenario = async ({ account, sandbox, check }) => {
  say('Building the cluster prod-eu and its neighbour prod-eu-2 in a simulated AWS account');
  await standardCluster(account, 'prod-eu-2');
  const baseline = await census(account);
  await standardCluster(account, 'prod-eu');
  return { args: ['prod-eu', '--region', sandbox.region], check: () => check(account, baseline) };
};
