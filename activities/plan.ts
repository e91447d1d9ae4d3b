import { randomUUID } from 'node:crypto';
import { assess, complaintAboutIds, entriesOf, foundNoTrace, noTraceMessage, searchFor } from '../model/assessment.js';
import { refusalBlocker } from '../model/blockers.js';
import { unique } from '../model/collections.js';
import { blankDocument } from '../model/document.js';
import { messageOf } from '../model/errors.js';
import type { Judgement } from '../model/judgement.js';
import { pin } from '../model/ledger.js';
import { nearest } from '../model/nearest.js';
import type { PlanInput, PlanResult } from '../model/protocol.js';
import { deletedByDecom } from '../model/readiness.js';
import { isAboutCredentials, RefusalError } from '../model/refusal.js';
import { Remedies } from '../model/remedies.js';
import { withTroubles } from '../model/troubles.js';
import type { Cloud, OpenCloud } from './cloud.js';

const remedies = new Remedies();

/** What a deletion would do, by the same survey and the same judgement. It changes nothing. */
export async function plan(openCloud: OpenCloud, input: PlanInput): Promise<PlanResult> {
  const { id, request, credentials, ledger } = input;
  try {
    return await planIn(await openCloud({ request, credentials, account: ledger.account, epoch: randomUUID() }), input);
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    const { refusal } = error;
    if (refusal.cause === 'wrong-account') return { complaint: wrongAccount(input, refusal.message) };
    const state = isAboutCredentials(refusal) ? 'waiting-for-credentials' : 'failed';
    const blockers = [refusalBlocker(refusal, remedies)];
    return {
      ledger,
      document: { ...blankDocument(id, request.name, state), blockers, message: 'No plan could be made.' },
    };
  }
}

function wrongAccount({ id, request }: PlanInput, problem: string): string {
  if (request.aws.accountId) return `aws.accountId: ${problem}`;
  return `${problem}, in which the deletion ${id} is under way. For a namesake in another account, give aws.accountId.`;
}

async function planIn(cloud: Cloud, input: PlanInput): Promise<PlanResult> {
  const { id, request, earlier, unchecked } = input;
  const pinned = pin(input.ledger, cloud.account, earlier);
  const inventory = await cloud.survey(searchFor(pinned));
  const complaint = complaintAboutIds(unchecked, pinned, inventory);
  if (complaint) return { complaint };

  const stillThere = new Set(inventory.resources.map((resource) => resource.id));
  const deleted = pinned.deleted.filter((entry) => !stillThere.has(entry.id));
  const { ledger, judgement } = assess(request, { ...pinned, deleted }, inventory, remedies);
  const { account, region } = cloud;
  const document = { ...blankDocument(id, request.name, 'planned'), account, region, networks: ledger.networks };
  if (foundNoTrace(ledger, judgement)) {
    return {
      ledger,
      document: { ...document, state: 'not-found', message: await explainNoTrace(cloud, request.name) },
    };
  }
  const { denials, warnings } = await predictDenials(cloud, judgement);
  const predicted = withTroubles(judgement, denials, inventory.kinds, remedies);
  return {
    ledger,
    document: { ...document, resources: entriesOf(ledger, predicted), blockers: predicted.blockers, warnings },
  };
}

export async function explainNoTrace(cloud: Cloud, name: string): Promise<string> {
  return noTraceMessage(name, `account ${cloud.account}, ${cloud.region}`, nearest(name, await cloud.clusterNames()));
}

async function predictDenials(
  cloud: Cloud,
  judgement: Judgement,
): Promise<{ denials: Map<string, { message: string; remedy: string }>; warnings: string[] }> {
  const toDelete = deletedByDecom(judgement);
  try {
    const denied = await cloud.deniedActions(unique(toDelete.map(({ kind }) => kind)));
    const denials = toDelete.flatMap(({ id, kind }) => {
      const actions = denied[kind]?.join(', ');
      return actions
        ? [[id, { message: `the permission ${actions} seems to be missing`, remedy: `Allow ${actions}` }] as const]
        : [];
    });
    return { denials: new Map(denials), warnings: [] };
  } catch (error) {
    return { denials: new Map(), warnings: [`Permissions to delete were not checked in advance: ${messageOf(error)}`] };
  }
}
