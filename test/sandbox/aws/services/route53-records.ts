import { isDeepStrictEqual } from 'node:util';
import { type Item, pluck, Repeated } from '../xml.js';
import { fail } from './service.js';

/** Under the names on the wire, but with the values as a plain list. */
export interface RecordSet extends Item {
  Name: string;
  Type: string;
  values: string[];
}

/** As Route 53 stores it: in lower case, with the final dot, and with `*` and the like in octal. */
export const storedName = (name: string) =>
  name
    .toLowerCase()
    .replace(/\.?$/, '.')
    .replace(/\\\d{3}|[^\w.-]/g, (token) =>
      token.length > 1 ? token : `\\${token.charCodeAt(0).toString(8).padStart(3, '0')}`,
    );

/** Listings go by the name with its labels reversed, then by the type. */
export const sortKey = (name: string, type = '', setId = '') =>
  `${name.split('.').reverse().join('.')}.\0${type}\0${setId}`;

export const keyOf = ({ Name, Type, SetIdentifier }: RecordSet) => sortKey(Name, Type, SetIdentifier);

export const shownRecord = ({ values, ...record }: RecordSet) => ({
  ...record,
  ResourceRecords: values.length ? { ResourceRecord: new Repeated(values.map((Value) => ({ Value }))) } : undefined,
});

export const isApex = (zoneName: string, { Name, Type }: RecordSet) =>
  Name === zoneName && ['NS', 'SOA'].includes(Type);

function readRecord({ ResourceRecords, AliasTarget, ...fields }: Item): RecordSet {
  const values = pluck(ResourceRecords, 'ResourceRecord.Value');
  if (AliasTarget ? ResourceRecords !== undefined || fields.TTL : !values.length || !fields.TTL) {
    fail('InvalidInput', 'Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]]');
  }
  const policies = ['Weight', 'Region', 'Failover', 'GeoLocation', 'MultiValueAnswer'];
  if (Boolean(fields.SetIdentifier) !== policies.some((policy) => policy in fields)) {
    fail('InvalidInput', 'Invalid request: A SetIdentifier and a routing policy go together');
  }
  const alias = AliasTarget && { AliasTarget: { ...AliasTarget, DNSName: storedName(AliasTarget.DNSName) } };
  return { ...fields, ...alias, Name: storedName(fields.Name), values };
}

const unordered = (record: RecordSet) => ({ ...record, values: [...record.values].sort() });

function objection(zoneName: string, records: Map<string, RecordSet>, action: string, record: RecordSet) {
  const { Name, Type, SetIdentifier } = record;
  const current = records.get(keyOf(record));
  const label = `resource record set [name='${Name}', type='${Type}'${SetIdentifier ? `, set-identifier='${SetIdentifier}'` : ''}]`;
  if (action === 'DELETE') {
    if (!current) return `Tried to delete ${label} but it was not found`;
    if (!isDeepStrictEqual(unordered(current), unordered(record))) {
      return `Tried to delete ${label} but the values provided do not match the current values`;
    }
    return isApex(zoneName, record) && `A HostedZone must contain at least one ${Type} record for the zone itself.`;
  }
  if (action === 'CREATE' && current) return `Tried to create ${label} but it already exists`;
  if (!`.${Name}`.endsWith(`.${zoneName}`)) return `RRSet with DNS name ${Name} is not permitted in zone ${zoneName}`;
  const clashes = [...records.values()].some(
    (other) => other.Name === Name && (other.Type === 'CNAME') !== (Type === 'CNAME'),
  );
  return clashes && `RRSet of type ${Type} with DNS name ${Name} is not permitted as it conflicts with other records`;
}

/** The zone's records after a batch. One bad change fails them all. */
export function changed(zoneName: string, before: Map<string, RecordSet>, changes: Item[]): Map<string, RecordSet> {
  if (changes.length === 0) fail('InvalidInput', 'Invalid XML ; The content of element Changes is not complete');
  const values = pluck(changes, 'ResourceRecordSet.ResourceRecords.ResourceRecord.Value');
  if (changes.length > 1000 || values.length > 1000)
    fail('InvalidChangeBatch', 'Number of records limit of 1000 exceeded.');
  if (values.join('').length > 32_000) fail('InvalidChangeBatch', 'RDATA character limit of 32000 exceeded.');

  const records = new Map(before);
  const objections: string[] = [];
  for (const { Action, ResourceRecordSet } of changes) {
    const record = readRecord(ResourceRecordSet);
    const reason = objection(zoneName, records, Action, record);
    if (reason) objections.push(reason);
    else if (Action === 'DELETE') records.delete(keyOf(record));
    else records.set(keyOf(record), record);
  }
  if (objections.length) fail('InvalidChangeBatch', `[${objections.join(', ')}]`);
  return records;
}

/** `<zone>/<name>` for a plain A or CNAME record, and otherwise `<zone>/<name>/<type>[/<set id>]`. */
export function recordId(zoneId: string, { Name, Type, SetIdentifier }: Item): string {
  const name = Name.replaceAll('\\052', '*').replace(/\.$/, '');
  if (!SetIdentifier && (Type === 'A' || Type === 'CNAME')) return `${zoneId}/${name}`;
  return [zoneId, name, Type, SetIdentifier].filter(Boolean).join('/');
}
