import { type ClusterRecord, type Observation, record } from './cluster.js';
import { unique } from './collections.js';
import type { Entry } from './document.js';

export type Word = 'keep' | 'claim';

export interface Choices {
  keep: string[];
  claim: string[];
}

/** What was known of a disk or an accessory while it was attached. The cloud forgets it on detachment. */
export interface Tie {
  network?: string;
  madeBy?: string;
  /** For a link: the tie is void once it names anything else. */
  basis?: string;
}

/** What a deletion has learned and cannot learn again. It survives continue-as-new, and is part of the receipt. */
export interface Ledger extends Choices {
  account?: string;
  /** The networks that bound the run. Absent while it is not clear which they are. */
  networks?: string[];
  /** Other networks in which the cluster's name was seen. Only a claim makes one of them the cluster's. */
  namesakes: string[];
  /** The networks between which the run could not decide. */
  rivals?: string[];
  ties: Record<string, Tie>;
  deleted: Entry[];
  keepsakes: Entry[];
  cluster?: ClusterRecord;
  /** The Kubernetes objects that were to go when they were last seen. */
  objects: Entry[];
}

export function emptyLedger(): Ledger {
  return { keep: [], claim: [], namesakes: [], ties: {}, deleted: [], keepsakes: [], objects: [] };
}

/** The later word on an id wins. */
export function choose<T extends Choices>(choices: T, word: Word, ids: readonly string[]): T {
  const rest = withdraw(choices, ids);
  return { ...rest, [word]: unique([...rest[word], ...ids]) };
}

export function withdraw<T extends Choices>(choices: T, ids: readonly string[]): T {
  const withdrawn = new Set(ids);
  const stands = (id: string): boolean => !withdrawn.has(id);
  return { ...choices, keep: choices.keep.filter(stands), claim: choices.claim.filter(stands) };
}

export function chooseAll<T extends Choices>(choices: T, { keep, claim }: Choices): T {
  return choose(choose(choices, 'claim', claim), 'keep', keep);
}

/** What a new run takes over from the last one. Claims are not inherited: destruction is asked for each time. */
export function inherit(earlier: Ledger, finished: boolean): Ledger {
  const passedOver = (earlier.rivals ?? []).filter((id) => !earlier.networks?.includes(id));
  const namesakes = unique([...earlier.namesakes, ...passedOver]);
  return finished
    ? { ...emptyLedger(), account: earlier.account, keep: earlier.keep, namesakes }
    : { ...earlier, claim: [] };
}

/** Pins the account, and takes over what the last run in that account left. */
export function pin(ledger: Ledger, account: string, earlier: readonly Ledger[]): Ledger {
  if (ledger.account) return ledger;
  const inherited = earlier.find((candidate) => (candidate.account ?? account) === account) ?? emptyLedger();
  const { cluster } = ledger;
  if (!cluster) return chooseAll({ ...inherited, account, objects: [] }, ledger);
  // Under another uid it is another cluster, of which only the keeps still hold.
  const same = !cluster.uid || (inherited.cluster?.uid ?? cluster.uid) === cluster.uid;
  const base = same ? inherited : { ...emptyLedger(), keep: inherited.keep };
  const known = base.cluster && { ...base.cluster, drainStartedAt: undefined, drained: {}, expired: [] };
  return chooseAll(
    {
      ...base,
      account,
      cluster: known
        ? { ...record(known, cluster), workloadSeen: known.workloadSeen || cluster.workloadSeen }
        : cluster,
    },
    ledger,
  );
}

/** The platform's record, or, where its objects are gone, the one that an unfinished run took. */
export function withObservation(
  ledger: Ledger,
  { facts, workloadGone, warnings }: Observation,
  earlier: readonly Ledger[],
): Ledger {
  if (!facts) return { ...ledger, cluster: ledger.cluster ?? earlier[0]?.cluster };
  const cluster = record(ledger.cluster, facts);
  const notes = {
    workloadSeen: cluster.workloadSeen || !workloadGone,
    workloadGone: cluster.workloadGone ?? workloadGone,
    warnings: unique([...(cluster.warnings ?? []), ...warnings]),
  };
  return { ...ledger, cluster: { ...cluster, ...notes } };
}
