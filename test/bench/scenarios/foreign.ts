import { smallCluster } from '../../sandbox/aws/index.js';
import { buildEstate, DISKS_PER_UNIT } from '../estate.js';
import { byAction, seconds } from '../report.js';
import { type Bench, openRig, type Scenario } from '../rig.js';

/** Load balancing has no filters, and keeps its tags apart. */
const UNFILTERABLE = /^elb(v2)?:Describe(LoadBalancers|TargetGroups|Tags)$/;

async function measure(bench: Bench, foreignUnits: number) {
  const rig = await openRig(bench, { pace: 0 });
  const partitions = rig.partition();
  await buildEstate(partitions, 'prod-2', foreignUnits, Math.round(DISKS_PER_UNIT * bench.size));
  const expectRestored = await rig.baseline();
  await partitions.add((account) => smallCluster(account, 'prod'));
  const { ms, cpu } = await rig.command(['delete', ...rig.flags('prod'), '--yes']);
  await expectRestored();
  const { calls } = rig.sandbox;
  const foreign = expectRestored.count;
  const note = `Among ${foreign} foreign resources, ${seconds(ms)} and ${calls.length} calls: ${byAction(calls)}.`;
  return { foreign, cpu, calls: calls.length, replies: partitions.largestReplies, note };
}

export const foreign: Scenario = async (bench) => {
  const alone = await measure(bench, 0);
  const crowded = await measure(bench, Math.max(1, Math.round(10 * bench.size)));
  // The number of polls varies from run to run. The size of a reply does not, but for the length of an address.
  const grown = [...crowded.replies]
    .filter(([action, bytes]) => bytes > 1.2 * (alone.replies.get(action) ?? 0))
    .map(([action]) => action);
  return {
    rows: [
      {
        measure: `a small cluster among ${crowded.foreign} foreign resources`,
        figure: `${crowded.calls} calls against ${alone.calls}; larger replies to ${grown.sort().join(', ') || 'nothing'}`,
        target: 'only what AWS cannot filter grows',
        met: grown.every((action) => UNFILTERABLE.test(action)),
        cpu: crowded.cpu,
      },
    ],
    notes: [alone.note, crowded.note],
  };
};
