import { nameOf, same, shout, types } from './ids.js';
import type { Resource } from './protocol.js';
import { ipConfigurations, referrers, vmOf } from './references.js';
import { childTypesOf, type Store } from './store.js';

type Derive = (store: Store, id: string) => { id: string }[] | { id: string } | undefined;

const by =
  (type: string, field: string): Derive =>
  (store, id) =>
    referrers(store, type, field, id);

const BACK_REFERENCES: Record<string, Record<string, Derive>> = {
  [types.subnet]: {
    ipConfigurations: (store, id) => ipConfigurations(store).filter(({ subnetId }) => same(subnetId, id)),
    privateEndpoints: by(types.endpoint, 'subnet'),
  },
  [types.address]: {
    ipConfiguration: (store, id) => ipConfigurations(store).find(({ addressId }) => same(addressId, id)),
    natGateway: (store, id) => referrers(store, types.natGateway, 'publicIpAddresses', id)[0],
  },
  [types.securityGroup]: {
    subnets: by(types.subnet, 'networkSecurityGroup'),
    networkInterfaces: by(types.nic, 'networkSecurityGroup'),
  },
  [types.routeTable]: { subnets: by(types.subnet, 'routeTable') },
  [types.natGateway]: { subnets: by(types.subnet, 'natGateway') },
  [types.nic]: { virtualMachine: vmOf },
  [types.endpoint]: { networkInterfaces: by(types.nic, 'privateEndpoint') },
  [types.linkService]: { networkInterfaces: by(types.nic, 'privateLinkService') },
};

/** ARM leaves an empty back-reference out. */
function links(found: ReturnType<Derive>) {
  const link = ({ id }: { id: string }) => ({ id: shout(id) });
  if (!Array.isArray(found)) return found && link(found);
  return found.length ? found.map(link) : undefined;
}

function addBalancerLinks(store: Store, { properties }: Resource): void {
  for (const pool of properties.backendAddressPools ?? []) {
    const members = ipConfigurations(store).filter(({ poolIds }) => poolIds.some((id) => same(id, pool.id)));
    pool.properties = { ...pool.properties, backendIPConfigurations: links(members) };
  }
}

/** The resource as a GET shows it. */
export function view(store: Store, stored: Resource): Resource {
  const resource = structuredClone(stored);
  const { id, type, properties } = resource;
  for (const [field, derive] of Object.entries(BACK_REFERENCES[type] ?? {})) {
    properties[field] = links(derive(store, id));
  }
  for (const child of childTypesOf(type)) {
    properties[nameOf(child)] = store.all(child, id).map((item) => view(store, item));
  }
  if (type === types.loadBalancer) addBalancerLinks(store, resource);
  if (type === types.disk) {
    const vm = vmOf(store, id);
    resource.managedBy = vm && shout(vm.id);
    properties.diskState = !vm ? 'Unattached' : store.deallocated.has(vm.id.toLowerCase()) ? 'Reserved' : 'Attached';
  }
  if (type.startsWith('Microsoft.Network/') || type === types.vm) resource.etag = store.etag(id);
  return resource;
}

/** Undoes `view`: what is left is the resource's own. */
export function withoutDerived(shown: Resource): Resource {
  const { etag: _, ...resource } = structuredClone(shown);
  const { type, properties } = resource;
  for (const field of [...Object.keys(BACK_REFERENCES[type] ?? {}), ...childTypesOf(type).map(nameOf)]) {
    delete properties[field];
  }
  for (const pool of properties.backendAddressPools ?? []) delete pool.properties?.backendIPConfigurations;
  if (type === types.disk) {
    delete resource.managedBy;
    delete properties.diskState;
  }
  return resource as Resource;
}
