import { isWithin, parsePath, types } from './ids.js';
import { ArmError, type Resource } from './protocol.js';
import type { Store } from './store.js';

const scopeOf = (lock: Resource) => parsePath(lock.id).scope;

/** A lock is inherited by all below it, and also stops the deletion of whatever contains it. */
export function checkNotLocked(store: Store, id: string, verb: 'write' | 'delete'): void {
  if (parsePath(id).type === types.lock) return;
  const locks = store
    .all(types.lock)
    .filter((lock) =>
      verb === 'delete'
        ? isWithin(id, scopeOf(lock)) || isWithin(scopeOf(lock), id)
        : isWithin(id, scopeOf(lock)) && lock.properties.level === 'ReadOnly',
    );
  if (!locks.length) return;
  const because = `following scope(s) are locked: '${locks.map(scopeOf)}'. Please remove the lock and try again.`;
  throw new ArmError(409, 'ScopeLocked', `The scope '${id}' cannot perform ${verb} operation because ${because}`);
}
