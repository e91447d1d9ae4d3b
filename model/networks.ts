import { present, unique } from './collections.js';
import type { Ledger } from './ledger.js';
import type { Inventory, Resource } from './resource.js';

/** Names repeat, so the networks decide which of the tag matches are this cluster's. Once confirmed, they stay. */
export function confirmNetworks(ledger: Ledger, { resources, gaps }: Inventory): Ledger {
  const claimed = resources.filter(({ id, role }) => role === 'network' && ledger.claim.includes(id));
  const matches = resources.filter(({ marks, astray }) => marks.owned && !marks.shared && !astray);
  // A listing that failed could hide the namesake.
  const blind = gaps.some(({ endangers }) => endangers.includes('network') && endangers.includes('workload'));
  const settled = ledger.networks ?? (blind ? undefined : soleNetwork(ledger, matches));
  const networks = settled && unique([...settled, ...claimed.map(({ id }) => id)]);
  const seen = networks ? networksOf(matches) : [];
  const namesakes = unique([...ledger.namesakes, ...seen]).filter((id) => !networks?.includes(id));
  return { ...ledger, networks, namesakes };
}

function soleNetwork(ledger: Ledger, matches: Resource[]): string[] | undefined {
  const eligible = matches.filter(({ network }) => network && !ledger.namesakes.includes(network));
  const owned = networksOf(eligible.filter(({ role }) => role === 'network'));
  // To keep the one owned network can mean "not that cluster" or "all but its network", which are opposites.
  const [sole, ...more] = owned;
  if (sole && more.length === 0 && ledger.keep.includes(sole) && networksOf(eligible).length > 1) return undefined;
  const candidates = owned.length > 0 ? owned : networksOf(eligible);
  if (candidates.length <= 1) return candidates;
  const claimed = candidates.filter((id) => ledger.claim.includes(id));
  if (claimed.length > 0) return claimed;
  const notKept = candidates.filter((id) => !ledger.keep.includes(id));
  return notKept.length <= 1 ? notKept : undefined;
}

function networksOf(resources: Resource[]): string[] {
  return unique(present(resources.map(({ network }) => network)));
}
