import type { ResourceRecordSet } from '@aws-sdk/client-route-53';
import { indexBy, present } from '../../model/collections.js';
import { plainName, valuesOf } from './record-sets.js';

/** What one of external-dns's TXT records says. */
export interface Deed {
  txt: ResourceRecordSet;
  owner: string;
  records: ResourceRecordSet[];
  /** Its name has a prefix of the operator's choosing, so which records it means is a guess. */
  guessed: boolean;
}

const TYPE_IN_NAME = /(?<=^|[._-])(a|aaaa|cname|mx|ns|srv)-/g;

function ownerIn(value: string): string | undefined {
  const owner = /^"?heritage=external-dns,(?:.*,)?external-dns\/owner=([^,"]+)/.exec(value)?.[1];
  // Every installation that was given no id has this one.
  return owner === 'default' ? undefined : owner;
}

export function holdsOnlyDeeds(txt: ResourceRecordSet): boolean {
  return valuesOf(txt).every(ownerIn);
}

/** An alias counts as a CNAME in these names, though Route 53 stores it as an address. */
function isOfType({ Type, AliasTarget }: ResourceRecordSet, type: string): boolean {
  return Type === type.toUpperCase() || (type === 'cname' && Boolean(AliasTarget));
}

/** The older form has the record's own name. The newer has the record's type in front, as in `cname-shop.example.com`. */
export function deedsIn(sets: ResourceRecordSet[]): Deed[] {
  const byName = indexBy(sets, ({ Name, Type }) => (Type === 'TXT' ? [] : [plainName(Name)]));
  return sets.flatMap((txt) => {
    const owners = txt.Type === 'TXT' ? present(valuesOf(txt).map(ownerIn)) : [];
    if (owners.length === 0) return [];
    const name = plainName(txt.Name);
    const named = (wanted: string): ResourceRecordSet[] =>
      (byName.get(wanted) ?? []).filter(({ SetIdentifier }) => SetIdentifier === txt.SetIdentifier);
    const readings = [
      {
        guessed: false,
        records: named(name).filter(({ Type }) => Type === 'A' || Type === 'AAAA' || Type === 'CNAME'),
      },
      ...[...name.matchAll(TYPE_IN_NAME)].map(({ 0: marker, 1: type = '', index }) => ({
        guessed: index > 0,
        records: named(name.slice(index + marker.length)).filter((record) => isOfType(record, type)),
      })),
    ];
    const reading = readings.find(({ records }) => records.length > 0) ?? { guessed: false, records: [] };
    return owners.map((owner) => ({ txt, owner, ...reading }));
  });
}
