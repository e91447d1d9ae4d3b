import { census, smallCluster } from '../../sandbox/aws/index.js';
import { buildEstate, DISKS_PER_UNIT } from '../estate.js';
import { largestPayload, runsOf } from '../history.js';
import { breakdown, mebibytes, seconds, sum } from '../report.js';
import { type Bench, openRig, type Scenario } from '../rig.js';
import { peakMiB } from '../usage.js';

const TEMPORAL_LIMITS = { events: 51_200, bytes: 50 * 2 ** 20, payload: 2 * 2 ** 20 };

async function measure(bench: Bench, units: number, disksPerUnit: number) {
  const rig = await openRig(bench, { pace: 0.02 * bench.pace });
  const partitions = rig.partition();
  await partitions.add((account) => smallCluster(account, 'prod-2'));
  const expectRestored = await rig.baseline();
  const claim = await buildEstate(partitions, 'prod', units, disksPerUnit);
  const resources = Object.keys(await census(rig.account)).length - expectRestored.count;
  const server = await rig.withServer();
  const worker = await server.startWorker();

  const [start, used] = [Date.now(), server.meter(worker.pid)];
  const id = await server.remove('prod', { claim, policy: { volumes: 'delete' } });
  const [end, cpu, memory] = [Date.now(), used(), peakMiB(worker.pid)];
  worker.kill();
  await expectRestored();

  const runs = await runsOf(server.client, id);
  const { calls } = rig.sandbox;
  const [events, bytes] = [runs.map((run) => run.events.length), runs.map((run) => run.bytes)];
  const most = { events: Math.max(...events), bytes: Math.max(...bytes), payload: largestPayload(runs) };
  return {
    resources,
    cpu,
    totals: { calls: calls.length, events: sum(events), 'history bytes': sum(bytes), memory },
    withinLimits: Object.entries(TEMPORAL_LIMITS).every(([name, limit]) => most[name] < limit),
    note: [
      `**${resources} resources** took ${seconds(end - start)}, ${cpu.decom.toFixed(1)} s of the worker's CPU and ${memory.toFixed(0)} MiB.`,
      `History: ${sum(events)} events and ${mebibytes(sum(bytes))} in ${runs.length} runs; at most ${most.events} events and ${mebibytes(most.bytes)} in a run, and ${mebibytes(most.payload)} in a payload.`,
      ...breakdown(calls, start, end),
    ].join(' '),
  };
}

/** Deletes one unit and then ten, so that the two differ in size alone. */
const tenfold =
  (what: string, disksPerUnit: number): Scenario =>
  async (bench) => {
    const disks = Math.round(disksPerUnit * bench.size);
    const small = await measure(bench, 1, disks);
    const large = await measure(bench, Math.max(2, Math.round(10 * bench.size)), disks);
    const size = large.resources / small.resources;
    const factors = Object.entries(large.totals).map(([name, total]) => [name, total / small.totals[name]] as const);
    const grown = factors.map(([name, factor]) => `${name} ×${factor.toFixed(1)}`).join(', ');
    return {
      rows: [
        {
          measure: `${what}: ${large.resources} resources against ${small.resources}`,
          figure: `${grown}; ${large.withinLimits ? 'inside' : 'outside'} the limits`,
          target: `each at most ×${size.toFixed(1)}; inside Temporal's limits`,
          met: large.withinLimits && factors.every(([, factor]) => factor <= size),
          cpu: large.cpu,
        },
      ],
      notes: [small.note, large.note],
    };
  };

export const larger = tenfold('a larger cluster', 0);
export const huge = tenfold('a cluster with many disks', DISKS_PER_UNIT);
