import { randomUUID } from 'node:crypto';
import { checkNotHeld } from './holders.js';
import { groupOf, nameOf, parentOf, parsePath, rootOf, same, types } from './ids.js';
import { ArmError, type Resource } from './protocol.js';
import { linkRequests } from './references.js';
import { nodeGroupOf } from './removal.js';
import { childTypesOf, type Store } from './store.js';
import { withoutDerived } from './views.js';

/** Parts that have an id, but no life of their own. */
const PARTS = [
  'ipConfigurations',
  'frontendIPConfigurations',
  'backendAddressPools',
  'loadBalancingRules',
  'probes',
  'serviceAssociationLinks',
];

const idsIn = (value: any): string[] =>
  value && typeof value === 'object'
    ? Object.entries(value).flatMap(([key, item]) => (key === 'id' && typeof item === 'string' ? item : idsIn(item)))
    : [];

/** Only new references are checked: a peering may outlive its remote VNet. */
function checkReferences(store: Store, id: string, properties: object): void {
  const known = idsIn(store.all(undefined, id).concat(store.get(id) ?? []));
  for (const to of idsIn(properties)) {
    if (!groupOf(to) || same(rootOf(to), id) || known.some((other) => same(other, to))) continue;
    if (store.get(parsePath(to).type === types.subnet ? to : rootOf(to))) continue;
    throw new ArmError(400, 'InvalidResourceReference', `Resource ${to} referenced by resource ${id} was not found.`);
  }
}

/** Of names that differ only in case, the first spelling and the last value win. */
function foldTags(tags?: Record<string, string>) {
  if (!tags) return undefined;
  const names = Object.keys(tags);
  return Object.fromEntries(names.map((name) => [names.find((other) => same(other, name))!, tags[name]!]));
}

function addOwnInterface(store: Store, owner: Resource, field: string, subnet: object): void {
  const id = `${groupOf(owner.id)}/providers/${types.nic}/${owner.name}.nic.${randomUUID()}`;
  const ipConfigurations = [{ name: 'ipconfig1', properties: { subnet } }];
  const properties = { [field]: { id: owner.id }, ipConfigurations };
  put(store, id, { location: owner.location, managedBy: owner.id, properties });
}

/** What Azure makes on a new resource's behalf. */
const ON_CREATE: Record<string, (store: Store, resource: Resource) => void> = {
  [types.endpoint](store, endpoint) {
    addOwnInterface(store, endpoint, 'privateEndpoint', endpoint.properties.subnet);
    for (const { properties } of linkRequests(endpoint)) {
      const state = { privateLinkServiceConnectionState: { status: 'Approved' } };
      Object.assign(properties, state);
      const service = store.require(properties.privateLinkServiceId);
      if (service.type !== types.linkService) continue;
      const id = `${service.id}/privateEndpointConnections/${endpoint.name}.${randomUUID()}`;
      put(store, id, { properties: { privateEndpoint: { id: endpoint.id }, ...state } });
    }
  },
  [types.linkService]: (store, service) =>
    addOwnInterface(store, service, 'privateLinkService', service.properties.ipConfigurations[0].properties.subnet),
  [types.aks](store, cluster) {
    const { id, name, location, properties } = cluster;
    const group = nameOf(groupOf(id)!);
    properties.nodeResourceGroup ??= `MC_${group}_${name}_${location}`;
    const tags = { ...cluster.tags, 'aks-managed-cluster-name': name, 'aks-managed-cluster-rg': group };
    put(store, nodeGroupOf(cluster), { location, managedBy: id, tags });
  },
  [types.peering](_, { properties }) {
    properties.peeringState = 'Connected';
  },
  [types.roleAssignment](_, { id, properties }) {
    properties.scope = parsePath(id).scope;
  },
};

/** A PUT replaces: a child that its parent's body leaves out is deleted. */
function putChildren(store: Store, id: string, type: string, properties: Record<string, any>): void {
  const lists = childTypesOf(type)
    .filter((child) => child !== types.connection)
    .map((child) => ({ child, wanted: (properties[nameOf(child)] ?? []) as Resource[] }));
  const dropped = lists.flatMap(({ child, wanted }) =>
    store.all(child, id).filter(({ name }) => !wanted.some((item) => same(item.name, name))),
  );
  for (const resource of dropped) checkNotHeld(store, resource);
  for (const resource of dropped) store.remove(resource.id);
  for (const { child, wanted } of lists) {
    for (const item of wanted) put(store, `${id}/${nameOf(child)}/${item.name}`, item);
  }
}

export function put(store: Store, path: string, body: Partial<Resource>): Resource {
  const { type, name } = parsePath(path);
  const existing = store.get(path);
  const id = existing?.id ?? path.replace(/\/resourcegroups\//i, '/resourceGroups/');
  const properties = { ...body.properties, provisioningState: 'Succeeded' };
  checkReferences(store, id, properties);
  putChildren(store, id, type, properties);
  const identity = { id, name: existing?.name ?? name!, type };
  const resource = withoutDerived({ ...body, ...identity, tags: foldTags(body.tags), properties });
  for (const field of PARTS) {
    for (const part of resource.properties[field] ?? []) part.id = `${id}/${field}/${part.name}`;
  }
  // Only the service that made such a link can take it away.
  const links = existing?.properties.serviceAssociationLinks;
  if (links) resource.properties.serviceAssociationLinks = links;
  store.set(resource);
  if (!existing) ON_CREATE[type]?.(store, resource);
  return resource;
}

function merge(base: any, change: any): any {
  if (!base || !change || typeof change !== 'object' || Array.isArray(change)) return change;
  return { ...base, ...Object.fromEntries(Object.entries(change).map(([key, item]) => [key, merge(base[key], item)])) };
}

/** Tags and lists are replaced whole. The network provider patches nothing but tags. */
export function patch(store: Store, resource: Resource, { tags, ...rest }: Partial<Resource>): Resource {
  const change = resource.type.startsWith('Microsoft.Network/') ? {} : rest;
  const { id, name, type } = resource;
  checkReferences(store, id, change.properties ?? {});
  return store.set({ ...merge(resource, change), id, name, type, tags: foldTags(tags) ?? resource.tags });
}

/** What has to exist before something can be written there. */
export function containerOf(path: string): string | undefined {
  const { type, scope } = parsePath(path);
  if (type.split('/').length > 2) return parentOf(path);
  return groupOf(scope) && scope;
}
