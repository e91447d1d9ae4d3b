import { addManagedInterface, interfacesOf, removeManagedInterfaces } from '../managed-interfaces.js';
import { AwsError } from '../protocol.js';
import { pluck } from '../xml.js';
import type { Rules } from './rule.js';

export const gatewayRules: Rules = {
  async DetachInternetGateway({ region, input: { InternetGatewayId, VpcId }, forward }) {
    const gateway = await region.get('internetGateways', InternetGatewayId);
    const attached = pluck(gateway, 'attachmentSet.vpcId').includes(VpcId);
    if (attached && pluck(await region.where('interfaces', 'vpcId', VpcId), 'association.publicIp').length) {
      throw new AwsError(
        'DependencyViolation',
        `Network ${VpcId} has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.`,
      );
    }
    return forward();
  },

  async DeleteVpnGateway({ region, input: { VpnGatewayId }, forward }) {
    const gateway = await region.get('vpnGateways', VpnGatewayId);
    if (pluck(gateway, 'attachments.state').includes('attached')) {
      throw new AwsError('IncorrectState', `The VPN gateway ${VpnGatewayId} is still attached.`);
    }
    if ((await region.where('vpnConnections', 'vpnGatewayId', VpnGatewayId)).some(({ state }) => state !== 'deleted')) {
      throw new AwsError('IncorrectState', `The VPN gateway ${VpnGatewayId} is in use by a VPN connection.`);
    }
    return forward();
  },

  async CreateNatGateway({ region, input: { AllocationId }, forward }) {
    // moto remembers an association whose interface has gone.
    if (AllocationId) {
      const address = await region.get('addresses', AllocationId);
      if (!address.associationId) await region.call('ec2', 'DisassociateAddress', { PublicIp: address.publicIp });
    }
    const result = await forward();
    const { natGatewayId, natGatewayAddressSet } = result.natGateway;
    region.managedInterfaces.set(natGatewayAddressSet[0].networkInterfaceId, {
      parent: natGatewayId,
      description: `Interface for NAT Gateway ${natGatewayId}`,
      interfaceType: 'nat_gateway',
      requesterId: '000000000001',
      groupIds: [],
    });
    return result;
  },

  async DeleteNatGateway({ region, input: { NatGatewayId }, forward }) {
    const { state } = await region.get('natGateways', NatGatewayId);
    if (state === 'deleted') throw new AwsError('NatGatewayNotFound', `The Nat Gateway ${NatGatewayId} was not found`);
    if (state !== 'deleting') {
      region.states.set(NatGatewayId, 'deleting');
      region.later('natGateway', async () => {
        region.states.delete(NatGatewayId);
        await forward();
        await removeManagedInterfaces(region, interfacesOf(region, NatGatewayId));
      });
    }
    return { natGatewayId: NatGatewayId };
  },

  async CreateTransitGatewayVpcAttachment({ region, input, forward }) {
    const result = await forward();
    const id = result.transitGatewayVpcAttachment.transitGatewayAttachmentId;
    for (const subnetId of pluck(input, 'SubnetIds')) {
      await addManagedInterface(region, subnetId, {
        parent: id,
        description: `Network Interface for Transit Gateway Attachment ${id}`,
        interfaceType: 'transit_gateway',
        requesterId: '000000000002',
        groupIds: [],
      });
    }
    return result;
  },

  async DeleteTransitGatewayVpcAttachment({ region, input: { TransitGatewayAttachmentId }, forward }) {
    await region.get('transitAttachments', TransitGatewayAttachmentId);
    await removeManagedInterfaces(region, interfacesOf(region, TransitGatewayAttachmentId));
    return forward();
  },
};
