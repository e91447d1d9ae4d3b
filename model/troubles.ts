import { chainTo, describe } from './blockers.js';
import { reach } from './collections.js';
import type { Blocker } from './document.js';
import type { Judgement } from './judgement.js';
import type { Trouble } from './protocol.js';
import { needsPerson, type Refusal } from './refusal.js';
import type { Remedies } from './remedies.js';
import type { KindLabel } from './resource.js';
import { backoff, type Timing } from './timing.js';

const UNEXPLAINED = 'decom sees nothing that holds it. Find the holder in the cloud and remove it';

/** A refusal is retried, ever more slowly, until it has lasted so long that it is a blocker. */
export function afterRefusal(earlier: Trouble | undefined, refusal: Refusal, now: number, timing: Timing): Trouble {
  const { since = now, tries = 0 } = earlier ?? {};
  const hopeless = needsPerson(refusal) || now - since >= timing.refusalPatience;
  const fallback = refusal.cause === 'held' ? UNEXPLAINED : 'Remove the cause';
  return {
    since,
    tries: tries + 1,
    notBefore: hopeless ? undefined : now + backoff(timing.firstRetry, timing.longestRetry, tries),
    message: refusal.message,
    remedy: hopeless ? (refusal.remedy ?? fallback) : undefined,
  };
}

/** A preparation may take hours, and is no blocker for that. */
export function whilePreparing(earlier: Trouble | undefined, waitingFor: string, now: number, timing: Timing): Trouble {
  return afterRefusal(
    earlier && { ...earlier, since: now },
    { cause: 'held', message: `waiting for ${waitingFor}` },
    now,
    timing,
  );
}

/** Shows the resources that are stuck as blockers, and what they hold as blocked. They are still tried at each look. */
export function withTroubles(
  judgement: Judgement,
  troubles: ReadonlyMap<string, Pick<Trouble, 'message' | 'remedy'>>,
  kinds: Record<string, KindLabel>,
  remedies: Remedies,
): Judgement {
  const { graph } = judgement;
  const verdicts = new Map(judgement.verdicts);
  const blockers: Blocker[] = [...judgement.blockers];
  for (const [id, { message, remedy }] of troubles) {
    const stuck = judgement.verdicts.get(id);
    if (!remedy || !stuck || !(stuck.fate === 'delete' || stuck.secure)) continue;
    const parents = stuck.secure ? graph.ancestorsOf(stuck.resource).map((parent) => parent.id) : [];
    const reached = reach([id], (held) => [...graph.heldBy(held), ...(held === id ? parents : [])]);
    const holds = [...reached.keys()].filter((held) => held !== id && judgement.verdicts.get(held)?.fate === 'delete');
    const outermost = holds.find((held) => graph.get(held)?.role === 'network');
    const reason = `${describe(stuck.resource, kinds)} cannot be ${stuck.secure ? 'secured' : 'deleted'}: ${message}`;
    const chain = outermost ? chainTo(outermost, reached) : undefined;
    const orKeep = stuck.secure ? '' : `\nOr keep it and what it needs: ${remedies.say('keep', id)}`;
    blockers.push({ id, reason, holds, chain, remedy: remedies.after(remedy) + orKeep });
    for (const held of [id, ...holds]) {
      const verdict = verdicts.get(held);
      const cause = held === id ? message : `held by ${id}`;
      if (verdict?.fate === 'delete')
        verdicts.set(held, { ...verdict, fate: 'blocked', why: `${verdict.why}; ${cause}` });
    }
  }
  return { graph, verdicts, blockers };
}
