import { setTimeout as sleep } from 'node:timers/promises';
import type { Outcome, Resource } from '../model/resource.js';
import type { Cloud } from './cloud.js';

const SHORTEST_PAUSE_MS = 400;
const LONGEST_PAUSE_MS = 3000;
const LONGEST_WAIT_MS = 60_000;
/** Listings lag behind writes, so a resource may seem untouched for a while after its deletion was accepted. */
const LAG_MS = 5000;

export interface WaitClock {
  alreadyWaitedMs: number;
  atMostMs: number;
}

/** Polls a batch with one listing. Returns as soon as any has gone, since something may be waiting for just that one. */
export async function waitUntilGone(
  cloud: Cloud,
  kind: string,
  ids: string[],
  { alreadyWaitedMs, atMostMs }: WaitClock,
  stop: AbortSignal,
): Promise<Outcome[]> {
  const start = Date.now();
  for (;;) {
    const left = new Map((await cloud.look(kind, ids)).map((resource) => [resource.id, resource]));
    const waited = alreadyWaitedMs + Date.now() - start;
    const outcomes = ids.map((id) => outcomeOf(id, left.get(id), waited));
    if (outcomes.some(({ result }) => result !== 'going') || Date.now() - start > Math.min(atMostMs, LONGEST_WAIT_MS))
      return outcomes;
    const pause = Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, waited / 3));
    await sleep(pause, undefined, { signal: stop }).catch(() => undefined);
    if (stop.aborted) return outcomes;
  }
}

function outcomeOf(id: string, resource: Resource | undefined, waited: number): Outcome {
  if (!resource) return { id, result: 'gone' };
  return { id, result: resource.leaving || resource.attached || waited < LAG_MS ? 'going' : 'changed' };
}
