import { smallCluster } from '../../sandbox/aws/index.js';
import { seconds } from '../report.js';
import { openRig, type Scenario, until } from '../rig.js';

const QUIET_MS = 3000;

export const killedWorker: Scenario = async (bench) => {
  const rig = await openRig(bench, { pace: 0, delays: { instance: 15_000 } });
  const { account, sandbox } = rig;
  const expectRestored = await rig.baseline();
  await smallCluster(account, 'prod');
  const server = await rig.withServer();
  const doomed = await server.startWorker();

  async function replaceWorker() {
    // With only the wait for the instance left, the next call can only be the interrupted work.
    await until('a lone poll', () => {
      const [call, change] = [sandbox.calls.at(-1), sandbox.calls.findLast(({ mutating }) => mutating)];
      return change && call!.action === 'ec2:DescribeInstances' && call!.at - change.at > QUIET_MS;
    });
    doomed.kill();
    const killedAt = Date.now();
    const { accessKeyId, secretAccessKey } = account.issueKey();
    await server.startWorker({ AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey });
    const startMs = Date.now() - killedAt;
    const call = await until('a call', () => sandbox.calls.find((made) => made.accessKeyId === accessKeyId));
    return { startMs, ms: call.at - killedAt };
  }

  const [{ startMs, ms }] = await Promise.all([replaceWorker(), server.remove('prod')]);
  await expectRestored();
  return {
    rows: [
      { measure: 'from a killed worker to work going on', figure: seconds(ms), target: 'under 15 s', met: ms < 15_000 },
    ],
    notes: [`The new worker was serving ${seconds(startMs)} after the kill.`],
  };
};
