import type { Kind } from '../kind.js';
import { address } from './address.js';
import { autoScalingGroup } from './auto-scaling-group.js';
import { classicLoadBalancer } from './classic-load-balancer.js';
import { dhcpOptions } from './dhcp-options.js';
import { dnsRecord } from './dns-record.js';
import { egressOnlyGateway } from './egress-only-gateway.js';
import { endpoint } from './endpoint.js';
import { endpointService } from './endpoint-service.js';
import { instance } from './instance.js';
import { internetGateway } from './internet-gateway.js';
import { launchTemplate } from './launch-template.js';
import { loadBalancer } from './load-balancer.js';
import { natGateway } from './nat-gateway.js';
import { networkAcl } from './network-acl.js';
import { networkInterface } from './network-interface.js';
import { peering } from './peering.js';
import { routeTable } from './route-table.js';
import { securityGroup } from './security-group.js';
import { securityGroupRule } from './security-group-rule.js';
import { subnet } from './subnet.js';
import { targetGroup } from './target-group.js';
import { transitAttachment } from './transit-attachment.js';
import { volume } from './volume.js';
import { vpc } from './vpc.js';
import { vpnGateway } from './vpn-gateway.js';

/** The order here means nothing: the edges between the resources decide what goes when. */
export const KINDS: readonly Kind[] = [
  address,
  autoScalingGroup,
  classicLoadBalancer,
  dhcpOptions,
  dnsRecord,
  egressOnlyGateway,
  endpoint,
  endpointService,
  instance,
  internetGateway,
  launchTemplate,
  loadBalancer,
  natGateway,
  networkAcl,
  networkInterface,
  peering,
  routeTable,
  securityGroup,
  securityGroupRule,
  subnet,
  targetGroup,
  transitAttachment,
  volume,
  vpc,
  vpnGateway,
];

export function kindNamed(name: string): Kind {
  const kind = KINDS.find((candidate) => candidate.name === name);
  if (!kind) throw new Error(`This worker knows no AWS kind named ${name}`);
  return kind;
}
