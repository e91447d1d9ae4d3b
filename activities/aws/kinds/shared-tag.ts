import { indexBy } from '../../../model/collections.js';
import { type Found, GONE, type Kind, type Listed, serviceOf } from '../kind.js';
import { listByIds } from '../listing.js';
import type { Aws } from '../session.js';
import { mentionsIn } from '../tags.js';

const PREFIX = 'shared-tag:';

interface Host {
  kind: Kind;
  found: Listed;
}

export const hostOf = (id: string): string => (id.startsWith(PREFIX) ? id.slice(PREFIX.length) : id);

function sharedKeys({ tagNames }: Aws, { tags = [] }: Listed): string[] {
  const isShare = (tag: (typeof tags)[number]): boolean =>
    mentionsIn([tag]).some(({ cluster, owns }) => !owns && tagNames.includes(cluster));
  return tags.filter(isShare).map(({ Key = '' }) => Key);
}

/** Nothing for a resource that has no such tag, or whose tags are not its own to change. */
export function sharedTagOn(kind: Kind, found: Listed): Found<Host>[] {
  const { id, marks } = found;
  const removable = marks.shared && (kind.untag || serviceOf(kind) === 'ec2');
  const basis = Object.entries(marks).flatMap(([mark, tag]) => (tag && mark !== 'otherUser' ? [mark] : []));
  return removable
    ? [{ id: PREFIX + id, tagOn: id, turn: 'last', basis: basis.join('+'), detail: { kind, found } }]
    : [];
}

/** The cluster's `shared` tags on one resource that stays. Its id is `shared-tag:<that resource's id>`. */
export function sharedTag(hosts: readonly Kind[]): Kind<Host> {
  const kindOf = (id: string): string =>
    hosts.find(({ idPattern }) => idPattern?.test(id))?.name ?? 'classic-load-balancer';
  return {
    name: 'shared-tag',
    singular: 'shared tag',
    plural: 'shared tags',
    activity: 'removeSharedTags',
    role: 'link',
    untagged: true,
    actions: { list: 'ec2:DescribeTags', remove: ['ec2:DeleteTags'] },
    endangers: [],

    // A survey has listed the hosts already, and adds these itself.
    async list(aws, { only = [] }) {
      const byKind = indexBy([...only].map(hostOf), (id) => [kindOf(id)]);
      const listings = hosts.map(async (kind) => {
        const ids = byKind.get(kind.name);
        return (ids ? await listByIds(aws, kind, ids) : []).flatMap((found) => sharedTagOn(kind, found));
      });
      return (await Promise.all(listings)).flat();
    },

    async remove(aws, { detail: host }) {
      if (!host) return GONE;
      const { kind, found } = host;
      const keys = sharedKeys(aws, found);
      await (kind.untag?.(aws, found, keys) ??
        aws.ec2.deleteTags({ Resources: [found.id], Tags: keys.map((Key) => ({ Key })) }));
      return GONE;
    },
  };
}
