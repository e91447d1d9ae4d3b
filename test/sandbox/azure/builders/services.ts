import { createHash } from 'node:crypto';
import type { Client } from '../client.js';
import { nameOf, types } from '../ids.js';
import type { Resource } from '../protocol.js';
import type { Subscription } from '../subscription.js';
import { frontend, loadBalancer, publicAddress, securityRule } from './network.js';

/** Where a cluster's cloud controller puts what it makes. */
export interface Site {
  /** The cluster's. */
  name: string;
  groupId: string;
  subnetId: string;
  securityGroupId: string;
}

export interface Service {
  /** `namespace/name`. */
  service: string;
  internal?: boolean;
  /** Where its address lies, if not in the cluster's group. */
  addressGroupId?: string;
}

/** The names follow from the cluster and the Service, so the controller finds again what it made. */
function idsOf({ name, groupId, securityGroupId }: Site, { service, internal, addressGroupId = groupId }: Service) {
  const hash = createHash('md5').update(`${name} ${service}`).digest('hex');
  const frontendName = `a${hash.slice(1)}`;
  const loadBalancerName = internal ? `${name}-internal` : name;
  const loadBalancerId = `${groupId}/providers/${types.loadBalancer}/${loadBalancerName}`;
  return {
    frontendName,
    loadBalancerId,
    poolId: `${loadBalancerId}/backendAddressPools/${name}`,
    addressId: internal ? undefined : `${addressGroupId}/providers/${types.address}/${name}-${frontendName}`,
    // Internal traffic needs no rule.
    ruleId: internal ? undefined : `${securityGroupId}/securityRules/k8s-azure-lb_allow_IPv4_${hash}`,
  };
}

/** What the cloud controller makes for a Service: a frontend on an untagged load balancer, an address and a rule. */
export async function serviceLoadBalancer(subscription: Subscription, site: Site, options: Service) {
  const { client } = subscription;
  const ids = idsOf(site, options);
  const { frontendName, loadBalancerId, addressId, ruleId } = ids;
  if (addressId) {
    const tags = { 'k8s-azure-cluster-name': site.name, 'k8s-azure-service': options.service };
    await publicAddress(subscription, {
      groupId: options.addressGroupId ?? site.groupId,
      name: nameOf(addressId),
      tags,
    });
    const destinations = [(await client.get(addressId))!.properties.ipAddress];
    await securityRule(subscription, { ...site, name: nameOf(ruleId!), destinations });
  }
  const added = { name: frontendName, addressId, subnetId: addressId ? undefined : site.subnetId };
  const existing = await client.get(loadBalancerId);
  if (existing) {
    existing.properties.frontendIPConfigurations.push(frontend(added));
    await client.put(loadBalancerId, existing);
  } else {
    const { groupId, name: pool } = site;
    await loadBalancer(subscription, { groupId, name: nameOf(loadBalancerId), pool, frontends: [added] });
  }
  return ids;
}

/** The load balancer goes with its last frontend. */
export async function deleteServiceLoadBalancer(client: Client, site: Site, options: Service): Promise<void> {
  const { frontendName, loadBalancerId, addressId, ruleId } = idsOf(site, options);
  if (ruleId) await client.delete(ruleId);
  const balancer = await client.get(loadBalancerId);
  const others = balancer?.properties.frontendIPConfigurations.filter(({ name }: Resource) => name !== frontendName);
  if (others?.length) {
    await client.put(loadBalancerId, {
      ...balancer,
      properties: { ...balancer!.properties, frontendIPConfigurations: others },
    });
  } else {
    await client.delete(loadBalancerId);
  }
  if (addressId) await client.delete(addressId);
}
