import { randomBytes } from 'node:crypto';
import type { ResourceType } from '@aws-sdk/client-ec2';
import type { Tags } from '../services/tags.js';

export type { Tags };

export interface Tagged {
  tags?: Tags;
}

export const ownedBy = (name: string): Tags => ({ [`kubernetes.io/cluster/${name}`]: 'owned' });

export const sharedWith = (name: string): Tags => ({ [`kubernetes.io/cluster/${name}`]: 'shared' });

/** Nothing for no tags, since AWS refuses an empty list. */
export function tagList(tags: Tags = {}) {
  const list = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return list.length ? list : undefined;
}

export function tagSpecifications(tags: Tags | undefined, ...types: ResourceType[]) {
  const Tags = tagList(tags);
  return Tags && types.map((ResourceType) => ({ ResourceType, Tags }));
}

export const uniqueName = (prefix: string) => `${prefix}${randomBytes(8).toString('hex')}`;
