import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  isCancellation,
} from '@temporalio/workflow';
import { complaintAboutIds, foundNoTrace } from '../model/assessment.js';
import type { DeletionDocument, State } from '../model/document.js';
import { pin } from '../model/ledger.js';
import type { DeletionInput } from '../model/protocol.js';
import { read, refusalIn } from './activities.js';
import { Deletion, Handover } from './deletion.js';
import { listen } from './handlers.js';
import { persist, surveyUntilAnswered } from './persist.js';
import { sweep, verify } from './sweep.js';

export async function deleteCluster(input: DeletionInput): Promise<DeletionDocument> {
  const deletion = new Deletion(input);
  listen(deletion);
  try {
    return await conclude(deletion, await saga(deletion));
  } catch (error) {
    if (error instanceof Handover) await handOver(deletion);
    else if (isCancellation(error)) await conclude(deletion, 'cancelled');
    else if (error instanceof ApplicationFailure) await conclude(deletion, 'failed', error.message);
    throw error;
  }
}

/** A deletion cannot be rolled back, so it recovers forward: every step can be run again from the top. */
async function saga(deletion: Deletion): Promise<State> {
  await deletion.step('check credentials', () => checkCredentials(deletion));
  if (!(await deletion.step('identify', () => identify(deletion)))) return 'not-found';
  do await deletion.step('sweep', () => sweep(deletion));
  while (!(await deletion.step('verify', () => verify(deletion))));
  return 'deleted';
}

async function checkCredentials(deletion: Deletion): Promise<void> {
  const { findings, facts } = deletion;
  const { account, region } = await persist(deletion, 'check the credentials', () =>
    read('Load the credentials and pin the account').checkCredentials(deletion.target),
  );
  facts.region = region;
  findings.adopt(pin(findings.ledger, account, deletion.earlier));
  deletion.earlier = [];
}

/** Says whether there is any trace of the cluster. */
async function identify(deletion: Deletion): Promise<boolean> {
  const { findings, facts } = deletion;
  do await surveyUntilAnswered(deletion, 'Find the cluster and what it made');
  while (findings.inDoubt);
  const { ledger, inventory, judgement } = findings;
  const complaint = inventory && complaintAboutIds(deletion.unchecked, ledger, inventory);
  if (complaint) throw ApplicationFailure.nonRetryable(complaint, 'BadRequest');
  deletion.unchecked = { keep: [], claim: [] };
  if (!judgement || !foundNoTrace(ledger, judgement) || ledger.networks?.length) return true;
  facts.message = await persist(deletion, 'list', () =>
    read('Find the nearest names').findNearestNames(deletion.target),
  );
  return false;
}

async function handOver(deletion: Deletion): Promise<void> {
  const isQuiet = (): boolean => allHandlersFinished() && deletion.batches.tasks().length === 0;
  await CancellationScope.nonCancellable(async () => {
    await deletion.batches.recall(({ action }) => action === 'wait');
    await condition(isQuiet);
  });
  // A cancellation is not carried into the next run.
  if (CancellationScope.current().consideredCancelled) {
    await conclude(deletion, 'cancelled');
    throw new CancelledFailure('Workflow cancelled');
  }
  await continueAsNew<typeof deleteCluster>(deletion.handover());
}

function conclude(deletion: Deletion, state: State, message = deletion.facts.message): Promise<DeletionDocument> {
  return CancellationScope.nonCancellable(async () => {
    const { facts, findings, batches } = deletion;
    deletion.closing = true;
    if (state === 'cancelled') {
      await batches.recall();
      if (findings.inventory) await findings.survey(deletion.target, 'List what is left').catch(refusalIn);
    }
    await condition(allHandlersFinished);
    const record = deletion.record();
    const ending = { state, message, finishedAt: new Date().toISOString(), waitingFor: [] };
    await read('Write the receipt')
      .writeReceipt({ ...record, document: { ...record.document, ...ending } })
      .catch((error: unknown) => facts.warnings.push(`The worker wrote no receipt: ${refusalIn(error).message}`));
    Object.assign(facts, ending);
    deletion.publish();
    return deletion.record().document;
  });
}
