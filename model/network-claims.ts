// What claims have done to the bounds of a run, so that taking one back undoes it.
import { unique } from './collections.js';
import type { Ledger } from './ledger.js';
import type { Resource } from './resource.js';

/** A claim on the wrong network can be taken back, by a keep or by cancelling. The choice is then open again. */
export function withoutLapsedClaims(ledger: Ledger): Ledger {
  const { networks = [], namesakes, rivals = [], claim, deleted, cluster } = ledger;
  const stands = (id: string): unknown =>
    claim.includes(id) || cluster?.networks?.includes(id) || deleted.some((entry) => entry.id === id);
  const byClaim = networksByClaim(ledger);
  const left = networks.filter((id) => !byClaim.includes(id) || stands(id));
  const noted = { ...ledger, networksByClaim: byClaim };
  if (left.length === networks.length) return noted;
  if (left.length > 0) return { ...noted, networks: left };
  return { ...noted, networks: undefined, namesakes: namesakes.filter((id) => !rivals.includes(id)) };
}

/** `withoutClaims` are the networks that would bound the run anyway. */
export function withTracesOfClaims(ledger: Ledger, withoutClaims: string[], matches: Resource[]): Ledger {
  const { networks = [], claim } = ledger;
  const byClaim = networks.filter((id) => claim.includes(id) && !withoutClaims.includes(id));
  const beyond = matches.flatMap(({ id, network }) =>
    network && claim.includes(id) && !networks.includes(network) ? [[id, network]] : [],
  );
  return {
    ...ledger,
    networksByClaim: unique([...networksByClaim(ledger), ...byClaim]),
    claimedIn: { ...ledger.claimedIn, ...Object.fromEntries(beyond) },
  };
}

/** A ledger of an earlier release does not say which they are, so any that was ever claimed counts. */
export function networksByClaim({ networksByClaim: known, networks = [], claim, retracted = [] }: Ledger): string[] {
  return known ?? networks.filter((id) => claim.includes(id) || retracted.includes(id));
}

/** The networks beyond the bounds in which something is claimed, or went by a claim. */
export function networksWithClaims({ claimedIn = {}, claim, deleted }: Ledger): string[] {
  const stands = (id: string): boolean => claim.includes(id) || deleted.some((entry) => entry.id === id);
  return Object.entries(claimedIn).flatMap(([id, network]) => (stands(id) ? [network] : []));
}
