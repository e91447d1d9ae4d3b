import { setTimeout as sleep } from 'node:timers/promises';
import { smallCluster } from '../../sandbox/aws/index.js';
import { byAction, seconds } from '../report.js';
import { openRig, type Scenario } from '../rig.js';
import { peakMiB } from '../usage.js';

const PATIENCE_MS = 600_000;

export const concurrent: Scenario = async (bench) => {
  const rig = await openRig(bench, { rateLimits: true });
  const partitions = rig.partition();
  await partitions.add((account) => smallCluster(account, 'neighbour'));
  const expectRestored = await rig.baseline();
  const names = Array.from({ length: Math.ceil(100 * bench.size) }, (_, index) => `prod-${index}`);
  for (const name of names) await partitions.add((account) => smallCluster(account, name));
  const server = await rig.withServer();
  const worker = await server.startWorker();

  const [start, used] = [Date.now(), server.meter(worker.pid)];
  const failures: string[] = [];
  let finished = 0;
  const deletions = names.map((name) =>
    server.remove(name).then(
      () => finished++,
      (error) => failures.push(error.message),
    ),
  );
  await Promise.race([Promise.all(deletions), sleep(PATIENCE_MS, undefined, { ref: false })]);
  const [ms, cpu, memory, deleted] = [Date.now() - start, used(), peakMiB(worker.pid), finished];
  worker.kill();
  if (deleted === names.length) await expectRestored();

  const { calls } = rig.sandbox;
  const throttled = calls.filter(({ errorCode }) => errorCode === 'RequestLimitExceeded' || errorCode === 'Throttling');
  const share = (100 * throttled.length) / calls.length;
  return {
    rows: [
      {
        measure: `${names.length} deletions at once, under AWS's rate limits`,
        figure: `${deleted} finished in ${seconds(ms)}; ${share.toFixed(1)}% of ${calls.length} calls throttled; the worker ${memory.toFixed(0)} MiB`,
        target: 'all finish; under 5%; under 1 GiB',
        met: deleted === names.length && share < 5 && memory < 1024,
        cpu,
      },
    ],
    notes: [
      `${calls.length} calls: ${byAction(calls)}.`,
      `${throttled.length} throttled${throttled.length > 0 ? `: ${byAction(throttled)}` : ''}.`,
      ...(failures.length > 0 ? [`${failures.length} failed, the first with: ${failures[0]}`] : []),
    ],
  };
};
