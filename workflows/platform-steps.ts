import { allHandlersFinished } from '@temporalio/workflow';
import type { Move } from '../model/cluster.js';
import { platformBlocker } from '../model/object-blockers.js';
import { isDrained, type Situation } from '../model/situation.js';
import { backoff } from '../model/timing.js';
import { change, read, refusalIn } from './activities.js';
import { beside } from './beside.js';
import { type Deletion, NO_PLATFORM, Skipped } from './deletion.js';
import { persist, surveyUntilAnswered } from './persist.js';
import { reviveIfDue } from './revival.js';
import { sweep } from './sweep.js';

/** What one step does each time it has looked at the objects. */
interface Stage {
  moves?(situation: Situation): Move[];
  isDone(situation: Situation): boolean | Promise<boolean>;
  /** Whether something will happen without a person. */
  isWorking?(situation: Situation): boolean;
}

/** Looks at the objects, acts, and waits on a durable timer, until the stage is done. While a halt stands it only looks. */
async function tend(deletion: Deletion, stage: Stage): Promise<void> {
  const { watch, findings, timing } = deletion;
  let polls = 0;
  deletion.setPace('platform', deletion.paces.get('platform') ?? 'working');
  for (;;) {
    if (findings.inDoubt) await surveyUntilAnswered(deletion, 'List what is left', 'platform');
    const situation = watch.situation();
    if (!situation) return;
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
  const listed = new Set(findings.inventory?.resources.map(({ id }) => id));
  const isProven = ({ action, object }: Move): boolean =>
    action !== 'release' || !object.tends.keys.some((id) => listed.has(id) && findings.gone.has(id));
  const moves = (stage.moves?.(situation) ?? []).filter((move) => watch.isDue(move) && isProven(move));
  if (moves.length > 0) await watch.make(moves);
}

/** A keep that comes after the platform was asked still turns off its clean-up. */
async function spareIfDue(deletion: Deletion, situation: Situation): Promise<void> {
  const { watch, timing, facts, target } = deletion;
  const { top } = situation;
  if (watch.spared || !top?.deletedAt || !situation.sparesSomething()) return;
  watch.spared = true;
  await change("Turn off the platform's own clean-up", timing.listingLife)
    .deleteClusterObject(target, top, true)
    .catch((error: unknown) =>
      facts.warnings.push(`The platform's own clean-up was not turned off: ${refusalIn(error).message}`),
    );
}

async function rehearse(deletion: Deletion): Promise<void> {
  const cluster = deletion.watch.observation?.objects.find(({ role }) => role === 'cluster');
  const ask = async () =>
    cluster && (await read('Ask whether the platform would delete it').rehearseDeletion(deletion.target, cluster));
  deletion.watch.refusal = (await persist(deletion, 'platform', ask)) ?? undefined;
}

/** A cluster that may be alive on purpose blocks every change. */
export async function checkGuards(deletion: Deletion): Promise<Skipped | undefined> {
  if (!deletion.request.platform) return NO_PLATFORM;
  await rehearse(deletion);
  await tend(deletion, { isDone: () => true });
  return undefined;
}

function isUnsecured({ findings }: Deletion): boolean {
  return [...(findings.judgement?.verdicts.values() ?? [])].some(({ secure }) => secure);
}

/** Secures what is to be kept, deletes what has a counterpart in the cloud, and gives the controllers their grace. */
export async function drain(deletion: Deletion): Promise<Skipped | undefined> {
  const { watch, findings, request } = deletion;
  const { cluster } = findings.ledger;
  if (!request.platform || !cluster) return NO_PLATFORM;
  cluster.drainStartedAt ??= Date.now();
  const { workloadGone, objects = [] } = watch.observation ?? {};

  const moves = (situation: Situation): Move[] =>
    situation
      .moves(findings.gone)
      .filter(
        ({ object, action }) => object.ref.server === 'workload' && (action === 'retain' || !isUnsecured(deletion)),
      );
  const isWorking = (situation: Situation): boolean =>
    deletion.paces.get('cloud') === 'working' ||
    situation.pending().some((object) => isDrained(object) && object.deletedAt && situation.isInGrace(object)) ||
    situation.reclaiming().some((volume) => situation.isInGrace(volume));
  const isDone = (situation: Situation): boolean =>
    !isUnsecured(deletion) &&
    !isWorking(situation) &&
    moves(situation).every(({ action, object }) => action !== 'retain' && watch.isStuck(object.id));

  await beside(
    deletion,
    () => tend(deletion, { moves, isWorking, isDone }),
    (until) => sweep(deletion, { until, only: () => watch.situation()?.overdue() ?? new Set() }),
  );
  const foreign = (watch.observation?.objects ?? []).flatMap(({ id, foreignStorage }) =>
    foreignStorage ? [`${id} (${foreignStorage})`] : [],
  );
  const warning = `After the drain these were left, on storage that decom cannot check or delete: ${foreign.join(', ')}.`;
  if (foreign.length > 0 && !deletion.facts.warnings.includes(warning)) deletion.facts.warnings.push(warning);
  if (workloadGone) return new Skipped(workloadGone);
  return objects.some(isDrained) ? undefined : new Skipped('there is nothing to drain');
}

/** Deletes the platform's cluster object, so that nothing recreates what the sweep removes. */
export async function askPlatform(deletion: Deletion): Promise<Skipped | undefined> {
  const { watch, findings, timing, remedies } = deletion;
  if (!deletion.request.platform) return NO_PLATFORM;
  if (!watch.situation()?.top) return new Skipped('no object stands for the cluster');

  const isDone = async (situation: Situation): Promise<boolean> => {
    const { top } = situation;
    const { judgement, ledger, inventory } = findings;
    if (!top || !judgement || !ledger.cluster) return true;
    const blind = !situation.underWay && inventory?.gaps.some(({ hides }) => !hides);
    if (
      blind ||
      platformBlocker(situation, judgement, remedies) ||
      (!situation.underWay && situation.moves().some(({ action }) => action === 'retain'))
    )
      return false;
    ledger.cluster.asked = true;
    try {
      await watch.act(() =>
        change(`Delete ${top.id}`, timing.listingLife).deleteClusterObject(
          deletion.target,
          top,
          situation.sparesSomething(),
        ),
      );
      return true;
    } catch (error) {
      const { message, remedy = 'Remove the cause' } = refusalIn(error);
      // Asked again from the start, since anything may have changed by then.
      watch.refusal = { id: top.id, reason: `${top.id} cannot be deleted: ${message}`, remedy };
      if (findings.ledger.cluster) findings.ledger.cluster.asked = false;
      return false;
    }
  };
  // The platform cannot be called back, so it is asked on a fresh listing.
  if (!watch.situation()?.underWay) findings.doubt();
  watch.asking = true;
  await tend(deletion, { isDone });
  watch.asking = false;
  await watch.observe();
  return undefined;
}

/** Waits for the platform's objects to go. When an object's grace ends, the sweep does its work and its finalizer is released. */
export async function awaitFinalizers(deletion: Deletion): Promise<Skipped | undefined> {
  const { watch, findings } = deletion;
  if (!deletion.request.platform) return NO_PLATFORM;
  const waited = (watch.situation()?.pending().length ?? 0) > 0;
  await tend(deletion, {
    moves: (situation) => situation.moves(findings.gone),
    isDone: (situation) => situation.pending().length === 0 && situation.moves().length === 0,
    isWorking: (situation) =>
      deletion.paces.get('cloud') === 'working' ||
      (Date.now() < watch.quietEnds() && situation.pending().some(({ deletedAt }) => deletedAt)) ||
      situation
        .pending()
        .some(
          (object) =>
            situation.isInGrace(object) && situation.entryOf(object).fate === 'delete' && !watch.isStuck(object.id),
        ),
  });
  return waited ? undefined : new Skipped('no object is left');
}
