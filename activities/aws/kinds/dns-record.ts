import type { ResourceRecordSet, Route53 } from '@aws-sdk/client-route-53';
import { unlessGone } from '../../../model/refusal.js';
import { makeClient } from '../clients.js';
import { type Found, GONE, type Kind } from '../kind.js';
import type { Aws } from '../session.js';

async function route53({ settings }: Aws): Promise<Route53> {
  return makeClient((await import('@aws-sdk/client-route-53')).Route53, 'route53', settings);
}

async function find(client: Route53, id: string): Promise<Found<ResourceRecordSet>[]> {
  const [HostedZoneId, name] = id.split('/');
  const input = { HostedZoneId, StartRecordName: `${name}.`, MaxItems: 20 };
  const { ResourceRecordSets = [] } = (await unlessGone(client.listResourceRecordSets(input))) ?? {};
  // Route 53 lists a wildcard in octal.
  const record = ResourceRecordSets.find(
    ({ Name, Type, SetIdentifier }) =>
      Name?.replace('\\052', '*') === `${name}.` && (Type === 'CNAME' || Type === 'A') && !SetIdentifier,
  );
  const target = record?.ResourceRecords?.[0]?.Value ?? record?.AliasTarget?.DNSName ?? '';
  return record ? [{ id, pointsAt: /^vpce-[0-9a-f]+/.exec(target)?.[0], detail: record }] : [];
}

/** A CNAME or an address record. It has no tags, so it is found only by its id, `<zone>/<name>`. */
export const dnsRecord: Kind<ResourceRecordSet> = {
  name: 'dns-record',
  singular: 'DNS record',
  plural: 'DNS records',
  activity: 'collectDnsRecords',
  role: 'accessory',
  filters: { idPattern: /^[A-Z0-9]{8,32}\/(\*\.)?[a-z0-9_.-]+$/, id: 'id' },
  actions: { list: 'route53:ListResourceRecordSets', remove: ['route53:ChangeResourceRecordSets'] },
  endangers: [],

  async list(aws, { Filters }) {
    const client = await route53(aws);
    return (await Promise.all((Filters?.[0]?.Values ?? []).map((id) => find(client, id)))).flat();
  },

  // Route 53 deletes a record only if it is given exactly as it stands.
  async remove(aws, { id, detail: ResourceRecordSet }) {
    const ChangeBatch = { Changes: [{ Action: 'DELETE' as const, ResourceRecordSet }] };
    await (await route53(aws)).changeResourceRecordSets({ HostedZoneId: id.split('/')[0], ChangeBatch });
    return GONE;
  },
};
