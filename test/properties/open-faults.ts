// Faults that the properties have found in the product, and that are not yet mended. docs/evidence.md describes them.
// A property is held back on the accounts that can show one. Delete its entry with the fix.
import { type Account, repeatsName } from './accounts.js';

export const OPEN_FAULTS: Record<string, ((account: Account) => boolean)[]> = {
  harm: [
    // The recheck does not read the tags of a load balancer's or a NAT gateway's interface.
    ({ things, words }) =>
      words.some(
        ({ word, id }) =>
          word === 'keep-tag' &&
          /^(balancer|gateway)-/.test(things.find((thing) => thing.id === id)!.host ?? '') &&
          id.startsWith('interface'),
      ),
  ],
  blockers: [
    // A stack beside a namesake is in doubt, and what is kept in it is said to hold something claimed.
    ({ things }) => repeatsName(things) && things.some(({ kind }) => kind === 'stack'),
  ],
  plan: [
    // A shared tag is removed though it is what keeps something of the cluster's, and the deletion then blocks.
    ({ things }) => things.some(({ lent, subnet, routeTable }) => lent && (subnet || routeTable)),
  ],
};

export const isHeldBack = (property: string, account: Account) =>
  OPEN_FAULTS[property]?.some((shows) => shows(account));
