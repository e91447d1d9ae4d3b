import { randomUUID } from 'node:crypto';
import { assess, complaintAboutIds, entriesOf, foundNoTrace, noTraceMessage, searchFor } from '../model/assessment.js';
import { refusalBlocker } from '../model/blockers.js';
import type { Observation } from '../model/cluster.js';
import { present, unique } from '../model/collections.js';
import { blankDocument, type DeletionDocument } from '../model/document.js';
import { durationMs } from '../model/duration.js';
import { messageOf } from '../model/errors.js';
import type { Judgement } from '../model/judgement.js';
import { type Ledger, pin, withObservation } from '../model/ledger.js';
import { nearest } from '../model/nearest.js';
import { passedOverWarnings } from '../model/networks.js';
import { finalizerBlocker, haltBlocker, platformBlocker, unprotectedWarnings } from '../model/object-blockers.js';
import { estimateOf } from '../model/prices.js';
import { type PlanInput, type PlanResult, type Target, targetOf } from '../model/protocol.js';
import { deletedByDecom } from '../model/readiness.js';
import { isAboutCredentials, RefusalError } from '../model/refusal.js';
import { Remedies } from '../model/remedies.js';
import type { Inventory } from '../model/resource.js';
import { Situation } from '../model/situation.js';
import { doubtAboutSite, platformHalts, platformWarnings } from '../model/standstill.js';
import { withTroubles } from '../model/troubles.js';
import { isUnstickId } from '../model/unstick.js';
import type { Cloud, OpenCloud } from './cloud.js';
import { openPlatform } from './platforms/index.js';
import { survey } from './survey.js';

type Findings = Pick<DeletionDocument, 'resources' | 'blockers' | 'warnings'>;

const remedies = new Remedies();

/** What a deletion would do, by the same observation, survey and judgement. It changes nothing. */
export async function plan(openCloud: OpenCloud, input: PlanInput): Promise<PlanResult> {
  const { id, request, ledger } = input;
  try {
    if (isUnstickId(id)) return await (await import('./service-operator/unstick.js')).planUnsticking(input);
    return await draw(openCloud, input);
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    const { refusal } = error;
    if (refusal.cause === 'bad-request') return { complaint: refusal.message };
    if (refusal.cause === 'wrong-account') return { complaint: wrongAccount(input, refusal.message) };
    const state = isAboutCredentials(refusal) ? 'waiting-for-credentials' : 'failed';
    const blockers = [refusalBlocker(refusal, remedies)];
    const document = { ...blankDocument(id, request.name, state), account: ledger.account, blockers };
    return { ledger, document: { ...document, message: 'No plan could be made.' } };
  }
}

function wrongAccount({ id, request, ledger }: PlanInput, problem: string): string {
  if (request.aws?.accountId) return `aws.accountId: ${problem}`;
  if (!ledger.account) return `${problem}, where the platform says that the cluster is`;
  return `${problem}, in which the deletion ${id} is under way. For a namesake in another account, give aws.accountId.`;
}

async function draw(openCloud: OpenCloud, input: PlanInput): Promise<PlanResult> {
  const { id, request, earlier, unchecked } = input;
  const epoch = randomUUID();
  const targetFor = (ledger: Ledger): Target => targetOf({ ...input, ledger }, epoch);
  const blank = { ...blankDocument(id, request.name, 'planned'), notLookedAt: request.policy.skipServices };

  const observation = request.platform && (await (await openPlatform(targetFor(input.ledger))).observe());
  const identified = observation ? withObservation(input.ledger, observation, earlier) : input.ledger;
  if (observation && !identified.cluster) {
    return { ledger: identified, document: { ...blank, state: 'not-found', message: observation.notFound } };
  }
  const cloud = await openCloud(targetFor(identified));
  const pinned = pin(identified, cloud.account, earlier);
  const inventory = await survey(openCloud, { ...targetFor(pinned), account: identified.account }, searchFor(pinned));
  const stillThere = new Set(inventory.resources.map((resource) => resource.id));
  const deleted = pinned.deleted.filter((entry) => !stillThere.has(entry.id));
  const { ledger, judgement } = assess(request, { ...pinned, deleted }, inventory, remedies);

  const doubt = doubtAboutSite(request, ledger, inventory, observation);
  const complaint = doubt
    ? `${doubt.reason}. ${doubt.remedy}.`
    : complaintAboutIds(unchecked, ledger, inventory, observation);
  if (complaint) return { complaint };

  const document = { ...blank, account: cloud.account, region: cloud.region, networks: ledger.networks };
  if (foundNoTrace(ledger, judgement, observation)) {
    return {
      ledger,
      document: { ...document, state: 'not-found', message: await explainNoTrace(cloud, request.name) },
    };
  }
  const inCloud = await cloudFindings(cloud, ledger, inventory, judgement);
  const inCluster =
    observation && (await platformFindings(targetFor(ledger), observation, ledger, inventory, judgement));
  const all = <Key extends keyof Findings>(key: Key): Findings[Key] =>
    [...(inCluster?.[key] ?? []), ...inCloud[key]] as Findings[Key];
  const findings = { resources: all('resources'), blockers: all('blockers'), warnings: all('warnings') };
  return { ledger, document: { ...document, ...findings, estimate: estimateOf(findings.resources) } };
}

export async function explainNoTrace(cloud: Cloud, name: string): Promise<string> {
  return noTraceMessage(name, `account ${cloud.account}, ${cloud.region}`, nearest(name, await cloud.clusterNames()));
}

async function cloudFindings(
  cloud: Cloud,
  ledger: Ledger,
  { kinds }: Inventory,
  judgement: Judgement,
): Promise<Findings> {
  const toDelete = deletedByDecom(judgement).filter(({ inManagement }) => !inManagement);
  const warnings = passedOverWarnings(ledger);
  const denied = await cloud.deniedActions(unique(toDelete.map(({ kind }) => kind))).catch((error: unknown) => {
    warnings.push(`Permissions to delete were not checked in advance: ${messageOf(error)}`);
    return {} as Record<string, string[]>;
  });
  const denials = toDelete.flatMap(({ id, kind }) => {
    const actions = denied[kind]?.join(', ');
    return actions
      ? [[id, { message: `the permission ${actions} seems to be missing`, remedy: `Allow ${actions}` }] as const]
      : [];
  });
  const predicted = withTroubles(judgement, new Map(denials), kinds, remedies);
  return { resources: entriesOf(ledger, predicted), blockers: predicted.blockers, warnings };
}

async function platformFindings(
  target: Target,
  observation: Observation,
  ledger: Ledger,
  { gaps }: Inventory,
  judgement: Judgement,
): Promise<Findings> {
  const { forecast } = await import('./platforms/forecast.js');
  const { volumes, gracePeriod } = target.request.policy;
  const graceMs = durationMs(gracePeriod) ?? 0;
  const situation = new Situation({ observation, ledger, judgement, gaps, volumes, graceMs, now: Date.now() });
  const session = await openPlatform(target);
  const { entries, blockers } = await forecast(session, situation);
  const halts = present([
    ...platformHalts(ledger, observation),
    situation.top && (await session.refusalToDelete(situation.top)),
  ]);
  const overdue = situation.pending().filter((object) => object.deletedAt && !situation.isInGrace(object));
  return {
    resources: [...situation.entries(), ...entries],
    blockers: present([
      ...halts.map((halt) => haltBlocker(halt, remedies)),
      platformBlocker(situation, judgement, remedies),
      ...blockers,
      ...overdue.map((object) => situation.isLeaf(object) && finalizerBlocker(object, situation, judgement, remedies)),
    ]),
    warnings: [...platformWarnings(ledger), ...unprotectedWarnings(situation, judgement)],
  };
}
