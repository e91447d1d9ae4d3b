import { present } from '../../model/collections.js';
import type { Order, Outcome } from '../../model/resource.js';
import { outcomeOf, outcomeOfSecuring, recheck } from '../recheck.js';
import type { Kind, Listed, Removal } from './kind.js';
import { KINDS } from './kinds/index.js';
import { listByIds } from './listing.js';
import { type Aws, fewAtOnce } from './session.js';

/** Lists the batch again, and deletes only what is still as it was judged. */
export async function collect(aws: Aws, kind: Kind, orders: Order[], stop: AbortSignal): Promise<Outcome[]> {
  const current = await listByIds(aws, kind, idsOf(orders));
  const parts = await partsOf(aws, current);
  const { settled, due } = recheck(orders, current, parts);

  const tryTogether = due.length > 1 && !stop.aborted;
  const together = tryTogether ? await kind.removeTogether?.(aws, idsOf(due)).catch(() => undefined) : undefined;
  const removeOne = async (order: Order & { found: Listed }): Promise<Removal> =>
    together ?? (stop.aborted ? { result: 'not-tried' } : kind.remove(aws, order.found, order));
  return [...settled, ...(await fewAtOnce().map(due, (order) => outcomeOf(order.id, removeOne(order))))];
}

export async function secure(aws: Aws, kind: Kind, ids: string[]): Promise<Outcome[]> {
  const current = await listByIds(aws, kind, ids);
  return fewAtOnce().map(ids, (id) => {
    const found = current.find((candidate) => candidate.id === id);
    return outcomeOfSecuring(id, found && kind.secure?.(aws, found));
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
