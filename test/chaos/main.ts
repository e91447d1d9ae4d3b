import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import pLimit from 'p-limit';
import { type Outcome, run } from './run.js';
import { SCENARIOS } from './scenarios.js';
import { scriptFor } from './script.js';
import { Servers } from './servers.js';
import { describeOutcome, summarize } from './summary.js';

const atLeast = (least: number) => (text: string) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number, at least ${least}.`);
};

const options = new Command('npm run chaos --')
  .description('Deletes simulated clusters under seeded faults, and checks what is left')
  .option('--runs <n>', 'how many seeds to run (default: 20, or 1 with --seed)', atLeast(1))
  .option('--seed <s>', 'the first seed (default: 1)', atLeast(0))
  .option('--jobs <j>', 'how many run at once', atLeast(1), 6)
  .addOption(new Option('--only <scenario>', 'the scenario of every run').choices(Object.keys(SCENARIOS)))
  .option('--patience <seconds>', 'how long without progress or a fault counts as a hang', atLeast(1), 180)
  .option('--sabotage', 'do damage after each deletion, so that every run should fail')
  .option('--logs', 'keep the logs of runs that pass, too')
  .parse()
  .opts();
const { seed = 1, runs = options.seed === undefined ? 20 : 1, jobs, only, patience, sabotage, logs } = options;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
// As in the tests: less time goes on garbage, idle threads and compiling packages twice.
Object.assign(process.env, { GOGC: '400', GOMAXPROCS: '1' });
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --no-experimental-detect-module --max-semi-space-size=64`;
const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());
const servers = new Servers();
const outcomes: Outcome[] = [];
const start = Date.now();
let folder: string | undefined;

async function runSeed(one: number): Promise<void> {
  const { signal } = stopping;
  if (signal.aborted) return;
  const outcome = await run(scriptFor(one, only), servers, { patienceMs: patience * 1000, sabotage, signal });
  if (signal.aborted) return;
  outcome.problems.push(...outcome.afterSabotage);
  outcomes.push(outcome);
  console.log(describeOutcome(outcome));
  if (outcome.problems.length === 0 && !logs) return;
  folder ??= mkdtempSync(join(tmpdir(), 'decom-chaos-'));
  const path = join(folder, `${one}.log`);
  writeFileSync(path, `${[...outcome.log, describeOutcome(outcome)].join('\n')}\n`);
  console.log(`       log: ${path}; again: npm run chaos -- --seed ${one} --only ${outcome.script.scenario}`);
}

try {
  const seeds = Array.from({ length: runs }, (_, index) => seed + index);
  await pLimit(jobs).map(seeds, runSeed);
} finally {
  await servers.stop();
}
console.log(summarize(outcomes, (Date.now() - start) / 1000));
process.exitCode = stopping.signal.aborted || outcomes.some(({ problems }) => problems.length > 0) ? 1 : 0;
