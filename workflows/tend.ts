import { allHandlersFinished, patched } from '@temporalio/workflow';
import type { Move } from '../model/cluster.js';
import { keysOf } from '../model/evidence.js';
import { passesWithTime } from '../model/refusal.js';
import type { Situation } from '../model/situation.js';
import { backoff } from '../model/timing.js';
import { change, read, refusalIn } from './activities.js';
import type { Deletion } from './deletion.js';
import { persist, surveyUntilAnswered } from './persist.js';
import { reviveIfDue } from './revival.js';

/** What one step does each time it has looked at the objects. */
interface Stage {
  moves?(situation: Situation): Move[];
  isDone(situation: Situation): boolean | Promise<boolean>;
  /** Whether something will happen without a person. */
  isWorking?(situation: Situation): boolean;
}

/** Looks at the objects, acts, and waits on a durable timer, until the stage is done. While a halt stands it only looks. */
export async function tend(deletion: Deletion, stage: Stage): Promise<void> {
  const { watch, findings, timing } = deletion;
  let polls = 0;
  deletion.setPace('platform', deletion.paces.get('platform') ?? 'working');
  for (;;) {
    if (findings.inDoubt) await surveyUntilAnswered(deletion, 'List what is left', 'platform');
    const situation = watch.situation();
    if (!situation) return;
    watch.settleUnanswered(situation);
    const nudges = deletion.nudges;
    const halted = deletion.halts().length > 0;
    const free = !halted && allHandlersFinished() && !findings.inDoubt;
    watch.takeNotes(situation);
    if (free && (await reviveIfDue(deletion))) continue;

    if (free) await spareIfDue(deletion, situation);

    const moves = halted ? [] : (stage.moves?.(situation) ?? []);
    const due = free ? moves.filter((move) => watch.isDue(move)) : [];
    const retrying = moves.some(({ object }) => !watch.isStuck(object.id));
    const working = !halted && (!free || retrying || (stage.isWorking?.(situation) ?? false));
    const [gone, cloud] = [findings.gone.size, deletion.paces.get('cloud')];
    if (due.length > 0) await makeProven(deletion, stage, due);
    else if (free && (await stage.isDone(situation))) break;
    else {
      deletion.setPace('platform', working ? 'working' : 'stalled');
      const cloudMoved = (): boolean =>
        (!working && findings.gone.size !== gone) || deletion.paces.get('cloud') !== cloud;
      const graceEnds = situation.pending().map((object) => situation.graceEnds(object) - Date.now());
      const poll = Math.min(
        backoff(timing.firstRetry, timing.longestWatch, polls++),
        ...graceEnds.filter((ms) => ms > 0),
      );
      const summary = working ? "Grace period: wait for the cluster's controllers" : 'Blocked: wait, then look again';
      await deletion.pause(
        summary,
        () => deletion.nudges !== nudges || cloudMoved(),
        working ? poll : deletion.nextLook('platform'),
      );
      deletion.setPace('platform', cloudMoved() ? 'working' : deletion.paces.get('platform'));
      if (!working) for (const trouble of watch.troubles.values()) trouble.notBefore ??= 0;
      if (!working && !deletion.paces.has('cloud')) findings.doubt();
    }
    const changedAt = watch.changedAt;
    await watch.observe();
    if (watch.refusal) await rehearse(deletion);
    if (watch.changedAt !== changedAt) polls = 0;
  }
  deletion.setPace('platform', undefined);
}

/** A finalizer is released only on a listing that shows what it guards to be gone, never on a deletion's own word. */
async function makeProven(deletion: Deletion, stage: Stage, due: Move[]): Promise<void> {
  const { watch, findings } = deletion;
  if (
    due.some(({ action }) => action === 'release') ||
    Date.now() - findings.surveyedAt > deletion.timing.listingLife
  ) {
    await surveyUntilAnswered(deletion, 'Prove that what the finalizers guard is gone', 'platform');
  }
  const situation = watch.situation();
  if (!situation || !allHandlersFinished() || deletion.halts().length > 0) return;
  const unproven = new Set(findings.inventory?.resources.filter(({ id }) => findings.gone.has(id)).flatMap(keysOf));
  const isProven = ({ action, object }: Move): boolean =>
    action !== 'release' || !object.tends.keys.some((key) => unproven.has(key));
  const moves = (stage.moves?.(situation) ?? []).filter((move) => watch.isDue(move) && isProven(move));
  if (moves.length > 0) await watch.make(moves);
}

/** A keep that comes after the platform was asked still turns off its clean-up. */
async function spareIfDue(deletion: Deletion, situation: Situation): Promise<void> {
  const { watch, timing, target } = deletion;
  const { top } = situation;
  if (watch.spared || !top?.deletedAt || !situation.sparesSomething()) return;
  watch.spared = true;
  await change("Turn off the platform's own clean-up", timing.listingLife)
    .deleteClusterObject(target, top, true)
    .catch((error: unknown) => {
      const refusal = refusalIn(error);
      if (passesWithTime(refusal) && patched('spare-again')) watch.spared = false;
      deletion.warn(`An attempt to turn off the platform's own clean-up failed: ${refusal.message}`);
    });
}

export async function rehearse(deletion: Deletion): Promise<void> {
  const cluster = deletion.watch.observation?.objects.find(({ role }) => role === 'cluster');
  const ask = async () =>
    cluster && (await read('Ask whether the platform would delete it').rehearseDeletion(deletion.target, cluster));
  deletion.watch.refusal = (await persist(deletion, 'platform', ask)) ?? undefined;
}
