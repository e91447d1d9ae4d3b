import { idOf } from '../ids.js';
import { basics, type Kind } from '../kind.js';

export const virtualMachine: Kind = {
  name: 'virtual-machine',
  singular: 'virtual machine',
  plural: 'virtual machines',
  activity: 'collectVirtualMachines',
  type: 'Microsoft.Compute/virtualMachines',
  role: 'workload',
  endangers: ['disk', 'load-balancer'],

  async list(scope) {
    const { virtualMachines } = scope.azure.compute;
    const listed = await scope.list(
      'virtualMachines',
      () => virtualMachines.listAll(),
      (group) => virtualMachines.list(group),
    );
    return listed.map((machine) => {
      const { osDisk, dataDisks = [] } = machine.storageProfile ?? {};
      const attachments = [
        ...[osDisk, ...dataDisks].map((disk) => ({ id: idOf(disk?.managedDisk), deleteOption: disk?.deleteOption })),
        ...(machine.networkProfile?.networkInterfaces ?? []).map((nic) => ({ ...nic, id: idOf(nic) })),
      ];
      return {
        ...basics(machine),
        holds: [
          ...attachments.map(({ id }) => id),
          idOf(machine.virtualMachineScaleSet),
          idOf(machine.availabilitySet),
        ],
        parts: attachments.filter(({ deleteOption }) => deleteOption === 'Delete').map(({ id }) => id),
        bootDiskId: idOf(osDisk?.managedDisk),
      };
    });
  },

  relate(machine, estate) {
    machine.network = machine.holds?.map((id) => estate.get(id ?? '')?.network).find(Boolean);
  },
};
