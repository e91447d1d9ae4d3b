import { expect, test } from 'vitest';
import * as azure from '../sandbox/azure/index.js';
import { entry, idsWith } from '../world.js';
import { inGroup, lower, useAzureWorker } from './world.js';

const open = useAzureWorker();

async function openAtCustomer() {
  const world = await open();
  const customer = await azure.customerNetwork(world.subscription);
  await world.markBaseline();
  return { ...world, customer, there: inGroup(world.subscription, customer.groupId) };
}

test('a kept disk keeps its encryption set and the vault', async () => {
  const { subscription, name, tags, remove, leftovers } = await open();
  const own = { groupId: await azure.resourceGroup(subscription, { name, tags }), tags };
  const vault = await azure.resource(subscription, 'Microsoft.KeyVault/vaults', own);
  const set = await azure.resource(subscription, 'Microsoft.Compute/diskEncryptionSets', own);
  const properties = { diskSizeGB: 3, encryption: { diskEncryptionSetId: set } };
  const disk = await azure.resource(subscription, azure.types.disk, own, { properties });
  expect((await remove({ policy: { volumes: 'keep' } })).state).toBe('deleted');
  expect(await leftovers()).toEqual(lower(own.groupId, vault, set, disk));
});

test("a user's own Service tag does not make an address the cloud controller's", async () => {
  const world = await openAtCustomer();
  const tags = { 'k8s-azure-cluster-name': world.name, Service: 'billing' };
  const address = await azure.publicAddress(world.subscription, { groupId: world.customer.groupId, tags });
  expect((await world.remove(world.there)).state).toBe('not-found');
  expect(await world.leftovers()).toEqual(lower(address));
});

test("an untagged endpoint in the cluster's group, but in a customer's VNet, blocks", async () => {
  const { subscription, name, tags, customer, plan } = await openAtCustomer();
  const targetId = await azure.storageAccount(subscription, { groupId: customer.groupId });
  const groupId = await azure.resourceGroup(subscription, { name, tags });
  const endpoint = await azure.privateEndpoint(subscription, { groupId, subnetId: customer.subnetId, targetId });
  expect((await plan()).blockers).toMatchObject([{ id: endpoint.toLowerCase() }]);
});

test("a stranger's route through the cluster's load balancer blocks", async () => {
  const { subscription, name, customer, plan, there } = await openAtCustomer();
  const { groupId, vnetId } = customer;
  const { internalLoadBalancerId } = await azure.smallCluster(subscription, name, customer);
  const [frontend] = (await subscription.client.get(internalLoadBalancerId)).properties.frontendIPConfigurations;
  const hop = {
    addressPrefix: '0.0.0.0/0',
    nextHopType: 'VirtualAppliance',
    nextHopIpAddress: frontend.properties.privateIPAddress,
  };
  const body = { properties: { routes: [{ name: 'egress', properties: hop }] } };
  const routeTableId = await azure.resource(subscription, azure.types.routeTable, { groupId }, body);
  const subnetId = await azure.subnet(subscription, { vnetId, routeTableId });
  await azure.virtualMachine(subscription, { groupId, subnetId });
  expect(entry(await plan(there), internalLoadBalancerId.toLowerCase()).fate).toBe('blocked');
});

test('a load balancer with nothing but its name left is listed, and stays', async () => {
  const { subscription, name, customer, remove, there, leftovers } = await openAtCustomer();
  const { vmId, interfaceId, internalLoadBalancerId } = await azure.smallCluster(subscription, name, customer);
  await subscription.client.delete(vmId);
  await expect.poll(() => subscription.client.delete(interfaceId).then(() => true)).toBe(true);
  const receipt = await remove({ ...there, policy: { volumes: 'delete' } });
  expect(idsWith(receipt, 'keep')).toEqual(expect.arrayContaining(await leftovers()));
  expect(await leftovers()).toContain(internalLoadBalancerId.toLowerCase());
});
