import { present, reach } from '../model/collections.js';
import { RefusalError } from '../model/refusal.js';
import { fingerprint, type Order, type Outcome } from '../model/resource.js';
import type { Listed, Removal } from './listed.js';

/** Sorts a batch by a fresh listing. Only what is still as it was judged is due for deletion. */
export function recheck<Item extends Listed>(
  orders: Order[],
  current: Item[],
  parts: Map<string, Listed>,
): { settled: Outcome[]; due: (Order & { found: Item })[] } {
  const settled: Outcome[] = [];
  const due: (Order & { found: Item })[] = [];
  for (const order of orders) {
    const found = current.find(({ id }) => id === order.id);
    if (!found) settled.push({ id: order.id, result: 'gone' });
    else if (found.leaving) settled.push({ id: order.id, result: 'going' });
    else if (hasChanged(found, order, parts)) settled.push({ id: order.id, result: 'changed' });
    else due.push({ ...order, found });
  }
  return { settled, due };
}

/** A part that was added or tagged since the judgement would be destroyed unjudged. */
function hasChanged(found: Listed, order: Order, parts: Map<string, Listed>): boolean {
  const within = reach(present(found.parts ?? []), (id) => present(parts.get(id)?.parts ?? []));
  const partChanged = present([...within.keys(), ...Object.keys(order.parts)].map((id) => parts.get(id))).some(
    (part) => fingerprint(part) !== order.parts[part.id],
  );
  return partChanged || fingerprint(found) !== order.fingerprint;
}

export async function outcomeOf(id: string, removal: Promise<Removal>): Promise<Outcome> {
  try {
    return { id, ...(await removal) };
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    return error.refusal.cause === 'gone' ? { id, result: 'gone' } : { id, result: 'refused', refusal: error.refusal };
  }
}

/** Whatever happens here, only the next survey shows that it held. */
export async function outcomeOfSecuring(id: string, securing: Promise<void> | undefined): Promise<Outcome> {
  const outcome =
    securing &&
    (await outcomeOf(
      id,
      securing.then((): Removal => ({ result: 'changed' })),
    ));
  return outcome?.result === 'refused' ? outcome : { id, result: 'changed' };
}
