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
}

/** What a deletion has learned and cannot learn again. It survives continue-as-new, and is part of the receipt. */
export interface Ledger extends Choices {
  account?: string;
  /** The networks that bound the run. Absent while it is not clear which they are. */
  networks?: string[];
  /** Other networks in which the cluster's name was seen. Only a claim makes one of them the cluster's. */
  namesakes: string[];
  ties: Record<string, Tie>;
  deleted: Entry[];
  keepsakes: Entry[];
}

export function emptyLedger(): Ledger {
  return { keep: [], claim: [], namesakes: [], ties: {}, deleted: [], keepsakes: [] };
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
  return finished ? { ...emptyLedger(), namesakes: earlier.namesakes } : { ...earlier, claim: [] };
}

/** Pins the account, and takes over what the last run in that account left. */
export function pin(ledger: Ledger, account: string, earlier: readonly Ledger[]): Ledger {
  if (ledger.account) return ledger;
  const inherited = earlier.find((candidate) => (candidate.account ?? account) === account) ?? emptyLedger();
  return chooseAll({ ...inherited, account }, ledger);
}
