import { standardCluster } from '../../sandbox/aws/index.js';
import { byAction, seconds } from '../report.js';
import { openRig, type Scenario } from '../rig.js';

export const plan: Scenario = async (bench) => {
  const { account, sandbox, command, flags } = await openRig(bench);
  await standardCluster(account, 'prod');
  const thrice = async (args: string[]) => [await command(args), await command(args), await command(args)];
  const row = (measure: string, runs: Awaited<ReturnType<typeof thrice>>, limitMs: number) => {
    const { ms, cpu } = runs.toSorted((a, b) => a.ms - b.ms)[1]!;
    return { measure, figure: seconds(ms), target: `under ${limitMs / 1000} s`, met: ms < limitMs, cpu };
  };

  const plans = await thrice(['plan', ...flags('prod')]);
  const helps = await thrice(['--help']);
  const { start, end } = plans.at(-1)!;
  const calls = sandbox.calls.filter(({ at }) => at >= start);
  return {
    rows: [row('`plan` on the standard cluster', plans, 5000), { ...row('`--help`', helps, 300), cpu: undefined }],
    notes: [
      `The three plans took ${plans.map(({ ms }) => seconds(ms)).join(', ')}. The last spent ${seconds(calls[0]!.at - start)} before its first call, and ${seconds(end - calls.at(-1)!.at)} after its last.`,
      `${calls.length} calls: ${byAction(calls)}.`,
    ],
  };
};
