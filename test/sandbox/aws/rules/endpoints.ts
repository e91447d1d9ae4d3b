import { interfacesOf } from '../managed-interfaces.js';
import { AwsError } from '../protocol.js';
import type { Region } from '../region.js';
import { type Item, pluck } from '../xml.js';
import { type Rules, unsuccessful } from './rule.js';

const noEndpoint = (id: string) =>
  unsuccessful(id, 'InvalidVpcEndpoint.NotFound', `The Vpc Endpoint Id '${id}' does not exist`);

async function finishDeletion(region: Region, id: string): Promise<void> {
  region.states.set(id, 'deleted');
  for (const eni of interfacesOf(region, id)) region.managedInterfaces.delete(eni);
  await region.call('ec2', 'DeleteVpcEndpoints', { 'VpcEndpointId.1': id }).catch((error) => {
    // moto stumbles over a gateway endpoint's route that has gone before it.
    if (!(error instanceof AwsError && /^InvalidRoute/.test(error.code))) throw error;
  });
}

async function openConnections(region: Region, serviceId: string): Promise<Item[]> {
  const connections = await region.where('connections', 'serviceId', serviceId);
  return connections.filter(({ vpcEndpointState }) => !['rejected', 'deleted'].includes(vpcEndpointState));
}

export const endpointRules: Rules = {
  async CreateVpcEndpoint({ region, input, params, forward }) {
    const result = await forward({ VpcEndpointType: 'Gateway', ...params });
    const { vpcEndpointId } = result.vpcEndpoint;
    const defaultGroup = (await region.where('groups', 'vpcId', input.VpcId)).find((g) => g.groupName === 'default')!;
    for (const eni of pluck(result.vpcEndpoint, 'networkInterfaceIdSet')) {
      region.managedInterfaces.set(eni, {
        parent: vpcEndpointId,
        description: `VPC Endpoint Interface ${vpcEndpointId}`,
        interfaceType: 'vpc_endpoint',
        requesterId: '000000000003',
        groupIds: input.SecurityGroupId || [defaultGroup.groupId],
      });
    }
    return result;
  },

  async DeleteVpcEndpoints({ region, input }) {
    const failures: Item[] = [];
    for (const id of pluck(input, 'VpcEndpointId')) {
      const endpoint = await region.find('endpoints', id);
      if (!endpoint || endpoint.state === 'deleted') {
        failures.push(noEndpoint(id));
      } else if (endpoint.vpcEndpointType === 'Gateway') {
        await finishDeletion(region, id);
      } else if (endpoint.state !== 'deleting') {
        region.states.set(id, 'deleting');
        region.later('endpoint', () => finishDeletion(region, id));
      }
    }
    return { unsuccessful: failures };
  },

  async RejectVpcEndpointConnections({ region, input }) {
    await region.get('endpointServices', input.ServiceId);
    const open = await openConnections(region, input.ServiceId);
    const failures: Item[] = [];
    for (const id of pluck(input, 'VpcEndpointId')) {
      const connection = open.find(({ vpcEndpointId }) => vpcEndpointId === id);
      if (!connection) {
        failures.push(noEndpoint(id));
      } else if (connection.vpcEndpointState === 'deleting') {
        failures.push(unsuccessful(id, 'InvalidState', `The Vpc Endpoint '${id}' is being deleted`));
      } else {
        region.cloud.region(connection.vpcEndpointOwner, region.name).states.set(id, 'rejected');
      }
    }
    return { unsuccessful: failures };
  },

  async DeleteVpcEndpointServiceConfigurations({ region, input, forward }) {
    const failures: Item[] = [];
    for (const id of pluck(input, 'ServiceId')) {
      if ((await openConnections(region, id)).length) {
        const message = 'Service has existing active VPC Endpoint connections.';
        failures.push(unsuccessful(id, 'ExistingVpcEndpointConnections', message));
      } else {
        failures.push(...pluck(await forward({ 'ServiceId.1': id }), 'unsuccessful'));
      }
    }
    return { unsuccessful: failures };
  },
};
