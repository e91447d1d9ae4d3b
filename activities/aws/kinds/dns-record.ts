import type { ResourceRecordSet } from '@aws-sdk/client-route-53';
import { indexBy, present, unique } from '../../../model/collections.js';
import { hostHandle } from '../../../model/handles.js';
import { unlessGone } from '../../../model/refusal.js';
import { type Deed, deedsIn, holdsOnlyDeeds } from '../external-dns.js';
import { addressCalled, type Found, GONE, type Kind, type Listed, type Removal } from '../kind.js';
import { once } from '../listing.js';
import { plainName, recordId, recordSetsOf, valuesOf } from '../record-sets.js';
import { type Aws, fewAtOnce } from '../session.js';
import { marksOf } from '../tags.js';
import { type Zone, zones } from './hosted-zone.js';

type DnsRecord = Found<ResourceRecordSet>;

/** What kOps puts in front of a cluster's name. */
const KOPS_HOSTS = /^(api|bastion|(api|kops-controller|etcd-[a-z\d-]+)\.internal)\.(?<cluster>.+)$/;
/** What OpenShift puts both in the cluster's private zone and in the public one above it. */
const OPENSHIFT_HOSTS = /^(api|\*\.apps)\.(?<zone>.+)$/;

const zoneIn = (id: string): string => id.slice(0, id.indexOf('/'));
const twinOf = (zone: string, set: ResourceRecordSet): string => `twin:${recordId(zone, set)} ${valuesOf(set)}`;

/** kOps gives external-dns the id `kops-<name>`. Its names have dots, which tells them from a cluster called that. */
function clusterIn(owner: string): string {
  return owner.replace(/^kops-(?=.*\.)/, '');
}

function toFound(aws: Aws, zone: string, set: ResourceRecordSet, deeds: Deed[], ownZones: Zone[]): DnsRecord {
  const name = plainName(set.Name);
  const values = valuesOf(set);
  const hosts = values.map((value) => hostHandle(plainName(value)));
  const certain = deeds.filter(({ guessed, txt }) => (txt === set ? holdsOnlyDeeds(txt) : !guessed));
  const ours = deeds.find(({ owner }) => aws.tagNames.includes(clusterIn(owner)));
  const byKops = aws.tagNames.includes(KOPS_HOSTS.exec(name)?.groups?.cluster ?? '');
  const twinZone = ownZones.find((own) => own.id !== zone && own.name === OPENSHIFT_HOSTS.exec(name)?.groups?.zone);
  const delegated = set.Type === 'NS' ? ownZones.filter((own) => own.name === name && !own.detail?.isPrivate) : [];
  const namedAlike = Boolean(byKops || twinZone || ours);
  const vouchers = present([
    ...hosts,
    ...(byKops ? values.map(addressCalled) : []),
    twinZone && twinOf(twinZone.id, set),
  ]);
  return {
    id: recordId(zone, set),
    mentions: certain.map(({ owner }) => ({
      cluster: clusterIn(owner),
      owns: true,
      tag: `external-dns/owner=${owner}`,
    })),
    evidence: ours && `external-dns's record gives it to ${ours.owner}`,
    aliases: [twinOf(zone, set)],
    // Left open where only a voucher shows whose it is, for the ledger to fill in once that has gone.
    madeBy: namedAlike && !ownZones.some((own) => own.id === zone) ? undefined : zone,
    // A deed goes last, since it is the evidence.
    holds: [zone, ...deeds.filter(({ txt }) => txt !== set).map(({ txt }) => recordId(zone, txt))],
    leadsTo: [...hosts, ...delegated.map(({ id }) => id)],
    ...(namedAlike && { namedAlike, vouchers, neededBy: vouchers }),
    pointsAt: /^vpce-[0-9a-f]+/.exec(values[0] ?? '')?.[0],
    basis: values.join(),
    detail: set,
  };
}

async function recordsIn(aws: Aws, zone: string, ownZones: Zone[]): Promise<DnsRecord[]> {
  const sets = (await unlessGone(recordSetsOf(aws, zone))) ?? [];
  const deeds = indexBy(deedsIn(sets), ({ txt, records }) => [txt, ...records].map((set) => recordId(zone, set)));
  return sets.map((set) => toFound(aws, zone, set, deeds.get(recordId(zone, set)) ?? [], ownZones));
}

// Route 53 deletes a record only if it is given exactly as it stands.
async function deleteRecords({ route53 }: Aws, records: Listed<ResourceRecordSet>[]): Promise<Removal> {
  for (const [HostedZoneId, inZone] of indexBy(records, ({ id }) => [zoneIn(id)])) {
    const Changes = inZone.map(({ detail: ResourceRecordSet }) => ({ Action: 'DELETE' as const, ResourceRecordSet }));
    await route53.changeResourceRecordSets({ HostedZoneId, ChangeBatch: { Changes } });
  }
  return GONE;
}

export const dnsRecord: Kind<ResourceRecordSet> = {
  name: 'dns-record',
  singular: 'DNS record',
  plural: 'DNS records',
  activity: 'collectDnsRecords',
  role: 'accessory',
  idPattern: /^[A-Z0-9]{8,32}\//,
  global: true,
  peripheral: true,
  untagged: true,
  actions: { list: 'route53:ListResourceRecordSets', remove: ['route53:ChangeResourceRecordSets'] },
  endangers: ['hosted-zone'],

  async list(aws, query) {
    const all = query.only ? [] : await once(aws, query, zones);
    const ownZones = all.filter(({ tags = [] }) => marksOf(tags, aws.tagNames).owned);
    const ids = query.only ? unique([...query.only].map(zoneIn)) : all.map(({ id }) => id);
    return (await fewAtOnce().map(ids, (zone) => recordsIn(aws, zone, ownZones))).flat();
  },

  removeTogether: deleteRecords,
  remove: (aws, record) => deleteRecords(aws, [record]),
};
