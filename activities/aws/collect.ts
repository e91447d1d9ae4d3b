import { present, reach } from '../../model/collections.js';
import { RefusalError } from '../../model/refusal.js';
import { fingerprint, type Order, type Outcome } from '../../model/resource.js';
import type { Kind, Listed, Removal } from './kind.js';
import { KINDS } from './kinds/index.js';
import { listByIds } from './listing.js';
import { type Aws, fewAtOnce } from './session.js';

/** Lists the batch again, and deletes only what is still as it was judged. */
export async function collect(aws: Aws, kind: Kind, orders: Order[], stop: AbortSignal): Promise<Outcome[]> {
  const current = await listByIds(aws, kind, idsOf(orders));
  const parts = await partsOf(aws, current);
  const settled: Outcome[] = [];
  const due: (Order & { found: Listed })[] = [];
  for (const order of orders) {
    const found = current.find(({ id }) => id === order.id);
    if (!found) settled.push({ id: order.id, result: 'gone' });
    else if (found.leaving) settled.push({ id: order.id, result: 'going' });
    else if (hasChanged(found, order, parts)) settled.push({ id: order.id, result: 'changed' });
    else due.push({ ...order, found });
  }

  const tryTogether = due.length > 1 && !stop.aborted;
  const together = tryTogether ? await kind.removeTogether?.(aws, idsOf(due)).catch(() => undefined) : undefined;
  const removeOne = async (order: Order & { found: Listed }): Promise<Removal> =>
    together ?? (stop.aborted ? { result: 'not-tried' } : kind.remove(aws, order.found, order));
  return [...settled, ...(await fewAtOnce().map(due, (order) => outcomeOf(order.id, removeOne(order))))];
}

export async function secure(aws: Aws, kind: Kind, ids: string[]): Promise<Outcome[]> {
  const secureOne = async (found: Listed): Promise<Removal> => {
    await kind.secure?.(aws, found);
    return { result: 'changed' };
  };
  const current = await listByIds(aws, kind, ids);
  // Whatever happened here, only the next survey shows that it held.
  return fewAtOnce().map(ids, async (id): Promise<Outcome> => {
    const found = current.find((candidate) => candidate.id === id);
    const outcome = found && (await outcomeOf(id, secureOne(found)));
    return outcome?.result === 'refused' ? outcome : { id, result: 'changed' };
  });
}

function idsOf(orders: Order[]): string[] {
  return orders.map(({ id }) => id);
}

async function partsOf(aws: Aws, parents: Listed[]): Promise<Map<string, Listed>> {
  const ids = present(parents.flatMap(({ parts = [] }) => parts));
  if (ids.length === 0) return new Map();
  const listings = KINDS.flatMap((kind) => {
    const ofKind = ids.filter((id) => kind.filters?.idPattern.test(id));
    return ofKind.length > 0 ? [listByIds(aws, kind, ofKind)] : [];
  });
  const parts = (await Promise.all(listings)).flat();
  return new Map([...parts.map((part) => [part.id, part] as const), ...(await partsOf(aws, parts))]);
}

/** A part that was added or tagged since the judgement would be destroyed unjudged. */
function hasChanged(found: Listed, order: Order, parts: Map<string, Listed>): boolean {
  const within = reach(present(found.parts ?? []), (id) => present(parts.get(id)?.parts ?? []));
  const partChanged = present([...within.keys()].map((id) => parts.get(id))).some(
    (part) => fingerprint(part) !== order.parts[part.id],
  );
  return partChanged || fingerprint(found) !== order.fingerprint;
}

async function outcomeOf(id: string, removal: Promise<Removal>): Promise<Outcome> {
  try {
    return { id, ...(await removal) };
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    return error.refusal.cause === 'gone' ? { id, result: 'gone' } : { id, result: 'refused', refusal: error.refusal };
  }
}
