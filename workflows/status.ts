import { snapshotLosses } from '../model/assessment.js';
import { describe, refusalBlocker } from '../model/blockers.js';
import { present, unique } from '../model/collections.js';
import { awaitsPerson, type DeletionDocument, type Entry, hasEnded, type State } from '../model/document.js';
import { haltBlocker, unprotectedWarnings } from '../model/object-blockers.js';
import { estimateOf } from '../model/prices.js';
import { isAboutCredentials } from '../model/refusal.js';
import { platformWarnings } from '../model/standstill.js';
import { abridge } from '../model/text.js';
import { withTroubles } from '../model/troubles.js';
import type { Deletion } from './deletion.js';

export function documentOf(deletion: Deletion): DeletionDocument {
  const { facts, findings, outages, remedies, watch } = deletion;
  if (deletion.resuming && awaitsPerson(facts.state)) return facts;
  const { judgement, inventory, ledger, gone, latecomers } = findings;
  const kinds = inventory?.kinds ?? {};
  const troubles = new Map([...deletion.troubles].filter(([id]) => !gone.has(id)));
  const shown = judgement && withTroubles(judgement, troubles, kinds, remedies);
  const situation = watch.situation();

  const retries = [...troubles].flatMap(([id, { message, remedy }]) => {
    const resource = judgement?.graph.get(id);
    return resource && !remedy && !findings.going.has(id) ? [`${describe(resource, kinds)}: ${message}`] : [];
  });
  const refusals = (needPerson: boolean) =>
    [...outages.values()].filter(({ needsPerson }) => needsPerson === needPerson).map(({ refusal }) => refusal);
  const blockers = [
    ...new Map(refusals(true).map((refusal) => [refusal.message, refusalBlocker(refusal, remedies)])).values(),
    ...deletion.halts().map((halt) => haltBlocker(halt, remedies)),
    ...(situation ? watch.blockers(situation) : []),
    ...(shown?.blockers ?? []).filter(({ id }) => !gone.has(id)),
  ];
  const waitingFor = [
    ...refusals(false).map(({ message }) => message),
    ...(situation ? watch.describe(situation) : []),
    ...deletion.batches.describe(),
    ...retries,
  ];
  const lost = ledger.keep.filter((id) => gone.has(id));
  const unsaved = snapshotLosses(ledger).map(({ id }) => id);
  const warnings = present([
    ...facts.warnings,
    ...platformWarnings(ledger),
    ...(situation && judgement ? unprotectedWarnings(situation, judgement) : []),
    lost.length > 0 &&
      `These were to be kept, but their deletion had already begun, and they are gone: ${abridge(lost, 20)}.`,
    unsaved.length > 0 && `Data was lost that a snapshot was to save: ${abridge(unsaved, 20)}.`,
    latecomers.length > 0 &&
      `Something is still making resources for this cluster. These appeared during the deletion: ${abridge(latecomers)}.`,
  ]);
  const entries = [...watch.entries(situation), ...findings.entries(shown).map((entry) => asLeft(deletion, entry))];
  return {
    ...facts,
    state: stateOf(deletion),
    account: ledger.account,
    networks: ledger.networks,
    resources: entries,
    blockers,
    waitingFor: hasEnded(facts.state) ? [] : unique(waitingFor),
    warnings,
    estimate: estimateOf(entries),
    notLookedAt: deletion.request.policy.skipServices,
  };
}

/** The end of a run does not stop what the cloud has begun. */
function asLeft({ closing, findings: { going, judgement } }: Deletion, entry: Entry): Entry {
  if (!closing || entry.fate !== 'delete') return entry;
  const resource = judgement?.graph.get(entry.id);
  const isGoing = going.has(entry.id) || (resource && judgement?.graph.isLeaving(resource));
  return isGoing ? { ...entry, why: `the cloud is already deleting it; ${entry.why}` } : entry;
}

function stateOf({ facts, outages, paces, findings }: Deletion): State {
  if (hasEnded(facts.state)) return facts.state;
  const stoppers = [...outages].filter(([, { needsPerson }]) => needsPerson);
  if (stoppers.some(([, { refusal }]) => isAboutCredentials(refusal))) return 'waiting-for-credentials';
  const actual = [...new Map([...paces, ...stoppers.map(([branch]) => [branch, 'stalled'] as const)]).values()];
  if (actual.includes('working') || !actual.includes('stalled')) return 'running';
  return findings.inventory?.gaps.some(({ refusal }) => isAboutCredentials(refusal))
    ? 'waiting-for-credentials'
    : 'blocked';
}
