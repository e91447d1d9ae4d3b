import type { Judgement } from './judgement.js';
import type { Word } from './ledger.js';
import type { Answer } from './protocol.js';

export interface Knowledge {
  judgement?: Judgement;
  /** Whether the judgement rests on a complete listing, made after the word was given. */
  checked: boolean;
  gone: ReadonlySet<string>;
  going: ReadonlySet<string>;
}

/** What really comes of a keep or a claim. */
export function answerFor(word: Word, id: string, { judgement, checked, gone, going }: Knowledge): Answer {
  if (gone.has(id)) return { id, answer: 'too-late', why: 'it is already deleted' };
  const resource = judgement?.graph.get(id);
  if (!judgement || !resource) {
    return checked
      ? { id, answer: 'no-such-resource', why: 'nothing in this account and region has that id' }
      : { id, answer: 'unchecked', why: 'it is on record, but the cloud cannot be asked about it now' };
  }
  const { graph, verdicts } = judgement;
  const sent = [resource, ...graph.ancestorsOf(resource)].some((self) => going.has(self.id));
  const parentGone = resource.orphan || gone.has(resource.partOf ?? '');
  if (word === 'keep') {
    return sent || parentGone || graph.isLeaving(resource)
      ? { id, answer: 'too-late', why: 'it is already being deleted' }
      : { id, answer: 'applied', why: 'it stays, with what it still has and needs' };
  }
  const verdict = verdicts.get(id);
  if (!verdict?.claimed && verdict?.fate !== 'delete') {
    return { id, answer: 'overruled', why: verdict?.why ?? 'it goes only with what it belongs to' };
  }
  return { id, answer: 'applied', why: verdict.fate === 'delete' ? 'it goes' : `it is still blocked: ${verdict.why}` };
}
