import { smallCluster } from '../../sandbox/aws/index.js';
import { seconds } from '../report.js';
import { openRig, type Scenario, until } from '../rig.js';

export const credentials: Scenario = async (bench) => {
  const { account, sandbox, shell, key, baseline, command, flags } = await openRig(bench, { pace: 0.01 });
  const expectRestored = await baseline();
  await smallCluster(account, 'prod');
  sandbox.after('ec2:TerminateInstances', () => account.revokeKey(key.accessKeyId));
  const deleting = shell.start(['delete', ...flags('prod'), '--yes']);
  await until('the wait for credentials', () => deleting.run.stderr.includes('state: waiting-for-credentials'));

  const fresh = account.issueKey();
  shell.setKey(fresh);
  const { start, ms: commandMs, cpu } = await command(['credentials-updated', 'prod']);
  const call = await until('a call', () => sandbox.calls.find(({ accessKeyId }) => accessKeyId === fresh.accessKeyId));
  await deleting.ended;
  await expectRestored();
  const ms = call.at - start;
  return {
    rows: [
      {
        measure: 'from `credentials-updated` to the next cloud call',
        figure: seconds(ms),
        target: 'under 2 s',
        met: ms < 2000,
        cpu,
      },
    ],
    notes: [`The command itself ran for ${seconds(commandMs)}. The call was ${call.action}.`],
  };
};
