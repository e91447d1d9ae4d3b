import { chunks, indexBy } from './collections.js';
import type { Graph } from './graph.js';
import type { Verdict } from './judgement.js';
import type { Task } from './readiness.js';
import { fingerprint, type Order } from './resource.js';

const BATCH_SIZE = 100;

/** Tasks with one action, on one kind, in one account. */
export function batchesOf(tasks: readonly Task[]): Task[][] {
  const groups = indexBy(tasks, ({ action, verdict: { resource } }) => [
    `${action} ${resource.kind} ${resource.account} ${resource.inManagement}`,
  ]);
  return [...groups.values()].flatMap((group) => chunks(group, BATCH_SIZE));
}

export function orderFor(verdict: Verdict, graph: Graph, snapshot: Order['snapshot']): Order {
  const { resource, claimed } = verdict;
  return {
    id: resource.id,
    fingerprint: fingerprint(resource),
    parts: Object.fromEntries(graph.descendantsOf(resource.id).map((part) => [part.id, fingerprint(part)])),
    claimed: claimed || undefined,
    liftProtection: (claimed && Boolean(resource.protection)) || undefined,
    snapshot: verdict.snapshot ? snapshot : undefined,
  };
}
