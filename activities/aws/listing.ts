import { chunks, unique } from '../../model/collections.js';
import type { Kind, Listed, Query } from './kind.js';
import type { Aws } from './session.js';
import { handlesOf, marksOf, tagValue } from './tags.js';

const VALUES_PER_FILTER = 200;

export async function list(aws: Aws, kind: Kind, query: Query): Promise<Listed[]> {
  const found = await kind.list(aws, query);
  return found.flatMap(({ id, ...rest }) => {
    const name = rest.name ?? tagValue(rest.tags, 'Name');
    const marks = marksOf(rest.tags ?? [], aws.tagNames);
    const ours = marks.owned ? handlesOf(rest.tags ?? [], aws.tagNames, rest.name) : [];
    const handles = [...(rest.handles ?? []), ...ours];
    return id ? [{ role: kind.role, ...rest, id, name, marks, handles, kind: kind.name }] : [];
  });
}

export async function listMatching(aws: Aws, kind: Kind, filters: string[], values: string[]): Promise<Listed[]> {
  const queries = filters.flatMap((Name) => chunks(values, VALUES_PER_FILTER).map((Values) => [{ Name, Values }]));
  return (await Promise.all(queries.map((Filters) => list(aws, kind, { Filters })))).flat();
}

/** Uses a filter, since one missing id fails a whole describe by id. */
export async function listByIds(aws: Aws, kind: Kind, ids: string[]): Promise<Listed[]> {
  const only = new Set(ids);
  const { filters } = kind;
  const found = filters
    ? await listMatching(aws, kind, [filters.id], unique(ids.map((id) => filters.idValue?.(id) ?? id)))
    : await list(aws, kind, { only });
  return found.filter(({ id }) => only.has(id));
}
