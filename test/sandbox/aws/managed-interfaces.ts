import type { Region } from './region.js';

/** An interface that a service keeps in the account's network. moto holds it as an ordinary one. */
export interface ManagedInterface {
  /** The id, name or ARN of what it belongs to. */
  parent: string;
  description: string;
  interfaceType: string;
  requesterId: string;
  groupIds: string[];
  public?: boolean;
}

export async function addManagedInterface(region: Region, subnetId: string, managed: ManagedInterface) {
  const { networkInterface } = await region.call('ec2', 'CreateNetworkInterface', { SubnetId: subnetId });
  const id: string = networkInterface.networkInterfaceId;
  region.managedInterfaces.set(id, managed);
  return id;
}

export const interfacesOf = (region: Region, parent: string): string[] =>
  [...region.managedInterfaces].filter(([, managed]) => managed.parent === parent).map(([id]) => id);

export async function removeManagedInterfaces(region: Region, ids: string[]): Promise<void> {
  for (const id of ids) {
    if (region.managedInterfaces.delete(id)) {
      await region.call('ec2', 'DeleteNetworkInterface', { NetworkInterfaceId: id });
    }
  }
}
