import { describe, refusalBlocker } from '../model/blockers.js';
import { type DeletionDocument, hasEnded, type State } from '../model/document.js';
import { isAboutCredentials } from '../model/refusal.js';
import { withTroubles } from '../model/troubles.js';
import type { Deletion } from './deletion.js';

export function documentOf(deletion: Deletion): DeletionDocument {
  const { facts, findings, outages, remedies } = deletion;
  const { judgement, inventory, ledger, gone } = findings;
  const kinds = inventory?.kinds ?? {};
  const troubles = new Map([...deletion.troubles].filter(([id]) => !gone.has(id)));
  const shown = judgement && withTroubles(judgement, troubles, kinds, remedies);
  const ended = hasEnded(facts.state);

  const retries = [...troubles].flatMap(([id, { message, remedy }]) => {
    const resource = judgement?.graph.get(id);
    return resource && !remedy && !findings.going.has(id) ? [`${describe(resource, kinds)}: ${message}`] : [];
  });
  const stoppers = [...outages.values()].filter(({ needsPerson }) => needsPerson);
  const hiccups = [...outages.values()].filter(({ needsPerson }) => !needsPerson);
  const carriedBlockers = deletion.stalled && stoppers.length === 0 ? facts.blockers : [];
  const blockers = (shown?.blockers ?? carriedBlockers).filter(({ id }) => !gone.has(id));
  return {
    ...facts,
    state: stateOf(deletion),
    account: ledger.account,
    networks: ledger.networks,
    resources: findings.entries(shown),
    blockers: [...stoppers.map(({ refusal }) => refusalBlocker(refusal, remedies)), ...blockers],
    waitingFor: ended
      ? []
      : [...hiccups.map(({ refusal }) => refusal.message), ...deletion.batches.describe(), ...retries],
  };
}

function stateOf({ facts, outages, stalled }: Deletion): State {
  if (hasEnded(facts.state)) return facts.state;
  const stoppers = [...outages.values()].filter(({ needsPerson }) => needsPerson);
  if (stoppers.some(({ refusal }) => isAboutCredentials(refusal))) return 'waiting-for-credentials';
  return stalled || stoppers.length > 0 ? 'blocked' : 'running';
}
