import { paginateDescribeTags, type TagDescription } from '@aws-sdk/client-ec2';
import { present, unique } from '../../model/collections.js';
import { gather } from './clients.js';
import type { Aws } from './session.js';
import { mentionsIn, NAME_IN_KEY, NAME_IN_VALUE } from './tags.js';

function tagsWhere(aws: Aws, Name: 'key' | 'value', Values: string[]): Promise<TagDescription[]> {
  const pages = paginateDescribeTags({ client: aws.ec2, pageSize: 1000 }, { Filters: [{ Name, Values }] });
  return gather(pages, (page) => page.Tags);
}

/** Where to look. This is EC2's own index: it may still hold deleted resources, so each id is then listed. */
export async function idsTaggedForCluster(aws: Aws): Promise<string[]> {
  const keys = NAME_IN_KEY.flatMap((prefix) => aws.tagNames.map((name) => prefix + name));
  const tags = await Promise.all([tagsWhere(aws, 'key', keys), tagsWhere(aws, 'value', aws.tagNames)]);
  const exact = tags.flat().filter((tag) => mentionsIn([tag]).some(({ cluster }) => aws.tagNames.includes(cluster)));
  return unique(present(exact.map(({ ResourceId }) => ResourceId)));
}

export async function clusterNames(aws: Aws): Promise<string[]> {
  const tags = await tagsWhere(aws, 'key', [...NAME_IN_KEY.map((prefix) => `${prefix}*`), ...NAME_IN_VALUE]);
  return unique(mentionsIn(tags).map(({ cluster }) => cluster));
}
