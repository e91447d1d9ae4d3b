import { smallCluster, standardCluster } from '../../sandbox/aws/index.js';
import { breakdown, seconds } from '../report.js';
import { openRig, type Scenario } from '../rig.js';

export const standard: Scenario = async (bench) => {
  const { account, sandbox, baseline, command, flags } = await openRig(bench);
  await smallCluster(account, 'prod-2');
  const expectRestored = await baseline();
  await standardCluster(account, 'prod');

  const { start, end, ms, cpu } = await command(['delete', ...flags('prod'), '--yes']);
  await expectRestored();
  const { calls, delays } = sandbox;
  const floor = delays.endpoint;
  const asked = calls.find(({ action }) => action === 'ec2:DeleteVpcEndpoints')!.at;
  const noticed = calls.find(({ at, mutating }) => mutating && at > asked + floor)!.at;
  return {
    rows: [
      {
        measure: 'the standard cluster, from start to exit',
        figure: `${seconds(ms)}, ${(ms / floor).toFixed(2)} times the floor`,
        target: `at most 1.10 times ${seconds(floor)}`,
        met: ms <= 1.1 * floor,
        cpu,
      },
      { measure: 'cloud calls for it', figure: `${calls.length}`, target: 'at most 300', met: calls.length <= 300 },
    ],
    notes: [
      `The endpoint is the slowest chain. Its deletion began at ${seconds(asked - start)}. The next deletion came ${seconds(noticed - asked - floor)} after it had gone, and the exit ${seconds(end - noticed)} after that.`,
      ...breakdown(calls, start, end),
    ],
  };
};
