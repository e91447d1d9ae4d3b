// Faults that the properties have found in the product, and that are not yet mended. docs/evidence.md describes them.
// A property is held back on the accounts that can show one. Delete its entry with the fix.
import { type Account, HOME, repeatsName } from './accounts.js';

const hasNamesake = ({ things, platform }: Account) => !platform && things.some(({ owner }) => owner === 'namesake');

export const OPEN_FAULTS: Record<string, ((account: Account) => boolean)[]> = {
  harm: [
    // Keeping the cluster's own network chooses the namesake's.
    (account) => hasNamesake(account) && account.words.some(({ word, id }) => word === 'keep' && id === HOME),
    // A denied listing hides that there is a namesake.
    (account) => hasNamesake(account) && account.denied !== undefined,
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
    // Without a listing of VPCs, each resource is blamed on a namesake.
    ({ denied, platform }) => denied === 'vpc' && !platform,
    // The interface of the cluster's own load balancer or NAT gateway is called a tenant when that cannot be listed.
    ({ denied }) => denied === 'classic-load-balancer' || denied === 'nat-gateway' || denied === 'instance',
    // A stack beside a namesake is in doubt, and what is kept in it is said to hold something claimed.
    ({ things }) => repeatsName(things) && things.some(({ kind }) => kind === 'stack'),
  ],
  plan: [
    // A shared tag is removed though it is what keeps something of the cluster's, and the deletion then blocks.
    ({ things }) => things.some(({ lent, subnet, routeTable }) => lent && (subnet || routeTable)),
    // The plan shows an interface as blocked by a denied listing, though it goes with its instance.
    ({ denied }) => denied !== undefined,
    // The plan shows a claimed resource as going, though one in doubt holds it.
    (account) => repeatsName(account.things) && account.words.some(({ word }) => word === 'claim'),
  ],
};

export const isHeldBack = (property: string, account: Account) =>
  OPEN_FAULTS[property]?.some((shows) => shows(account));
