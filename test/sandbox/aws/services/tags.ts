import type { Item } from '../xml.js';
import { fail } from './service.js';

export type Tags = Record<string, string>;

export const isReserved = (key: string) => key.startsWith('aws:');

export const fromList = (list: Item[]): Tags => Object.fromEntries(list.map(({ Key, Value }) => [Key, Value ?? '']));

export const asList = (tags: Tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

export function refuseReserved(keys: string[], code: string): void {
  if (keys.some(isReserved)) fail(code, "Tag keys starting with 'aws:' are reserved for internal use");
}

/** A key that is not there is no error. */
export function untag(tags: Tags, keys: string[] | undefined, invalid: string): void {
  if (!keys?.length) fail(invalid, 'At least one tag key is required');
  refuseReserved(keys, invalid);
  for (const key of keys) delete tags[key];
}
