import { allHandlersFinished } from '@temporalio/workflow';
import { batchesOf } from '../model/orders.js';
import { readyTasks, type Task } from '../model/readiness.js';
import type { Deletion } from './deletion.js';
import { surveyUntilAnswered } from './persist.js';

/** Starts whatever is ready, as soon as it is ready, until nothing is left to delete and nothing blocks. */
export async function sweep(deletion: Deletion): Promise<void> {
  const { findings, batches, timing } = deletion;
  let lookAt: number | undefined;
  for (;;) {
    if (findings.inDoubt) await surveyUntilAnswered(deletion, 'List what is left');
    forgetSettledTroubles(deletion);
    const events = deletion.events;
    const ready = tasksNotInFlight(deletion);
    const due = ready.filter((task) => isDue(deletion, task));
    const stale = Date.now() - findings.surveyedAt > timing.listingLife;
    if (stale && due.some(({ action }) => action !== 'wait')) findings.doubt();
    if (findings.inDoubt) continue;
    // While a keep or a claim is being answered, the judgement is not final.
    if (allHandlersFinished()) start(deletion, due);

    const open = [...ready, ...batches.tasks()];
    const blocked = open.length > 0 || hasBlockers(deletion);
    deletion.stalled &&= blocked;
    if (!blocked && allHandlersFinished()) return;
    const onlyPeopleCanHelp = blocked && open.every((task) => isStuck(deletion, task));
    if (onlyPeopleCanHelp && !findings.fresh) {
      findings.doubt();
      continue;
    }
    deletion.stalled = onlyPeopleCanHelp && allHandlersFinished();

    const awaitsLook = open.some((task) => isStuck(deletion, task)) || hasBlockers(deletion);
    lookAt = awaitsLook ? (lookAt ?? Date.now() + deletion.nextLook()) : undefined;
    const retries = ready.map((task) => deletion.troubles.get(task.verdict.resource.id)?.notBefore);
    const alarms = [lookAt, ...retries].filter((time): time is number => time !== undefined && time > Date.now());
    const answering = !allHandlersFinished();
    await deletion.pause(
      deletion.stalled ? 'Blocked: wait, then look again' : 'Wait, then try again',
      () => deletion.events !== events || (answering && allHandlersFinished()) || Date.now() >= (lookAt ?? Infinity),
      alarms.length > 0 ? Math.min(...alarms) - Date.now() : undefined,
    );
    if (lookAt !== undefined && Date.now() >= lookAt) {
      lookAt = undefined;
      lookAgain(deletion);
    }
  }
}

function forgetSettledTroubles({ troubles, findings: { judgement, gone } }: Deletion): void {
  for (const id of troubles.keys()) {
    const verdict = judgement?.verdicts.get(id);
    // What has gone is remembered, in case it keeps coming back.
    if (!gone.has(id) && verdict?.fate !== 'delete' && !verdict?.secure) troubles.delete(id);
  }
}

function hasBlockers({ findings }: Deletion): boolean {
  return (findings.judgement?.blockers.length ?? 0) > 0;
}

function tasksNotInFlight(deletion: Deletion): Task[] {
  const { judgement, gone, going } = deletion.findings;
  const inFlight = new Set(deletion.batches.tasks().map(({ verdict }) => verdict.resource.id));
  const tasks = (judgement ? readyTasks(judgement, gone) : [])
    .filter(({ verdict }) => !inFlight.has(verdict.resource.id))
    .map(
      (task): Task =>
        task.action === 'delete' && going.has(task.verdict.resource.id) ? { ...task, action: 'wait' } : task,
    );
  for (const { action, verdict } of tasks) {
    const { id } = verdict.resource;
    if (action !== 'wait' || Date.now() - (going.get(id) ?? Infinity) < deletion.timing.deletionPatience) continue;
    const message = 'the cloud was expected to remove it long ago, and has not';
    deletion.noteRefusal(id, { cause: 'needs-person', message, remedy: "Ask the cloud's support why it hangs" });
  }
  return tasks;
}

function isDue({ troubles }: Deletion, { verdict }: Task): boolean {
  const trouble = troubles.get(verdict.resource.id);
  return !trouble || (trouble.notBefore ?? Infinity) <= Date.now();
}

function isStuck({ troubles }: Deletion, { verdict }: Task): boolean {
  return troubles.get(verdict.resource.id)?.remedy !== undefined;
}

function start({ findings: { inventory, judgement }, batches }: Deletion, tasks: Task[]): void {
  for (const batch of batchesOf(tasks)) {
    const label = inventory?.kinds[batch[0]?.verdict.resource.kind ?? ''];
    if (label && judgement) batches.start(batch, label, judgement.graph);
  }
}

/** People remove blockers without telling decom. */
function lookAgain(deletion: Deletion): void {
  deletion.findings.doubt();
  for (const trouble of deletion.troubles.values()) trouble.notBefore ??= 0;
}

/** Only a listing that began after the last change, and found nothing, proves the cluster gone. */
export async function verify(deletion: Deletion): Promise<boolean> {
  const { findings } = deletion;
  if (!findings.fresh) await surveyUntilAnswered(deletion, 'Verify that nothing is left');
  return findings.fresh && tasksNotInFlight(deletion).length === 0 && !hasBlockers(deletion) && allHandlersFinished();
}
