import { present, unique } from './collections.js';
import type { Entry } from './document.js';
import { type Judgement, judge, type Verdict } from './judgement.js';
import type { Choices, Ledger, Tie } from './ledger.js';
import { confirmNetworks } from './networks.js';
import type { Remedies } from './remedies.js';
import type { DeletionRequest } from './request.js';
import type { Inventory, Search } from './resource.js';

export function searchFor(ledger: Ledger, pending: string[] = []): Search {
  const deleted = new Set(ledger.deleted.map(({ id }) => id));
  const tied = Object.keys(ledger.ties).filter((id) => !deleted.has(id));
  return {
    networks: ledger.networks ?? [],
    ids: unique([...ledger.keep, ...ledger.claim, ...tied, ...pending]),
  };
}

/** Judges a listing, and notes what later listings will no longer show. `plan` and `delete` share it. */
export function assess(
  request: DeletionRequest,
  earlier: Ledger,
  found: Inventory,
  remedies: Remedies,
): { ledger: Ledger; judgement: Judgement } {
  const resources = found.resources.map((resource) => {
    const tie = earlier.ties[resource.id];
    return tie ? { ...resource, network: resource.network ?? tie.network, madeBy: tie.madeBy } : resource;
  });
  const inventory = { ...found, resources };
  const ledger = confirmNetworks(earlier, inventory);
  const judgement = judge(inventory, { ledger, volumes: request.policy.volumes }, remedies);
  return { ledger: { ...ledger, ties: { ...ledger.ties, ...tiesIn(judgement) } }, judgement };
}

function tiesIn({ verdicts }: Judgement): Record<string, Tie> {
  const loose = [...verdicts.values()].filter(
    ({ resource }) => resource.role === 'disk' || resource.role === 'accessory',
  );
  return Object.fromEntries(
    loose.map(({ resource: { id, network, partOf, madeBy } }) => [id, { network, madeBy: partOf ?? madeBy }]),
  );
}

export function entryOf({ resource, fate, why }: Verdict): Entry {
  const { id, kind, name, account, region, note } = resource;
  return { id, kind, name, account, region, fate, why: present([why, fate === 'delete' && note]).join('; ') };
}

/** Everything that the deletion has dealt with or has yet to. */
export function entriesOf(ledger: Ledger, judgement?: Judgement): Entry[] {
  const current = [...(judgement?.verdicts.values() ?? [])].map(entryOf);
  return [...new Map([...current, ...ledger.deleted, ...ledger.keepsakes].map((entry) => [entry.id, entry])).values()];
}

/** A mistyped keep would protect nothing, so it must stop everything. */
export function complaintAboutIds(choices: Choices, ledger: Ledger, inventory: Inventory): string | undefined {
  const known = new Set([...inventory.resources, ...ledger.deleted, ...ledger.keepsakes].map(({ id }) => id));
  const complaints = (['keep', 'claim'] as const).flatMap((word) =>
    choices[word]
      .filter((id) => !known.has(id))
      .map((id) => {
        const meant = inventory.resources.find(
          (resource) => resource.name === id || resource.id.toLowerCase() === id.toLowerCase(),
        );
        return `${word}: "${id}" matches no resource${meant ? `; did you mean ${meant.id}?` : ''}`;
      }),
  );
  const blind = inventory.gaps.length > 0 ? ` (not listed: ${inventory.gaps.map(({ id }) => id).join(', ')})` : '';
  return complaints.length > 0 ? complaints.join('\n') + blind : undefined;
}

export function foundNoTrace(ledger: Ledger, { verdicts, blockers }: Judgement): boolean {
  return verdicts.size === 0 && blockers.length === 0 && ledger.deleted.length === 0;
}

export function noTraceMessage(name: string, where: string, nearest: string[]): string {
  const offer =
    nearest.length > 0 ? `The nearest names there: ${nearest.join(', ')}.` : 'No other cluster was seen there.';
  return `No trace of a cluster named ${name} in ${where}. ${offer}`;
}
