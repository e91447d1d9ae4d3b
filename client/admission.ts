import { type DeletionDocument, hasEnded } from '../model/document.js';
import { RequestError } from '../model/errors.js';
import { type Choices, chooseAll, emptyLedger, inherit } from '../model/ledger.js';
import type { DeletionRecord, PlanInput } from '../model/protocol.js';
import type { DeletionRequest } from '../model/request.js';
import type { Backend } from './backend.js';
import type { Catalogue } from './catalogue.js';
import { accountOf, deletionId, differences, namesakes } from './identity.js';

/** A request, set against the deletions that exist already and against the cloud. */
export interface Admission {
  plan: DeletionDocument;
  /** What to start the workflow with, if none is running. */
  input: PlanInput;
  running?: DeletionRecord;
  /** Why the request cannot join the running deletion. */
  conflict?: string;
  /** The keeps and claims that the running deletion has not heard. */
  news: Choices;
  /** An earlier run that deleted this cluster. */
  receipt?: DeletionRecord;
}

const NO_CHOICES: Choices = { keep: [], claim: [] };

export async function admit(backend: Backend, catalogue: Catalogue, request: DeletionRequest): Promise<Admission> {
  const id = deletionId(request);
  const known = (await catalogue.named(request.name, id)).filter((record) => namesakes(record.request, request));
  const open = known.filter(({ document }) => !hasEnded(document.state));
  const running = open.find((record) => record.document.id === id || differences(request, record).length === 0);
  if (running) {
    const news = newsFor(running, request);
    const { document, credentials } = running;
    const ledger = chooseAll(running.ledger, news);
    const planned = await planOf(backend, {
      id: document.id,
      request,
      credentials,
      ledger,
      earlier: [],
      unchecked: news,
    });
    return { ...planned, running, news, conflict: conflictWith(running, request) };
  }

  const ended = known.filter(({ document }) => hasEnded(document.state) && document.state !== 'not-found');
  // A run whose account was never known may have been meant for another, unless it has this very id.
  const forebears = ended.filter((record) => record.ledger.account || record.document.id === id);
  const earlier = forebears.map(({ ledger, document }) => inherit(ledger, document.state === 'deleted'));
  const choices = { keep: request.keep, claim: request.claim };
  const deletedBefore = new Set(ended.flatMap(({ ledger }) => ledger.deleted.map((entry) => entry.id)));
  const unchecked = { ...choices, claim: choices.claim.filter((claimed) => !deletedBefore.has(claimed)) };
  const planned = await planOf(backend, { id, request, ledger: { ...emptyLedger(), ...choices }, earlier, unchecked });

  // The same cluster can be reached through another profile, and so under another id.
  const account = planned.plan.account ?? request.aws.accountId;
  const twin = open.find((record) => !account || (accountOf(record) ?? account) === account);
  const receipt = ended.find((record) => record.document.state === 'deleted' && accountOf(record) === account);
  return { ...planned, news: NO_CHOICES, conflict: twin && conflictWith(twin, request), receipt };
}

/** Repeating a command does not take back a later `keep`. It does renew a keep, which is the safe side. */
function newsFor({ request: first, ledger }: DeletionRecord, request: DeletionRequest): Choices {
  return {
    keep: request.keep.filter((id) => !ledger.keep.includes(id)),
    claim: request.claim.filter((id) => !ledger.claim.includes(id) && !first.claim.includes(id)),
  };
}

function conflictWith(running: DeletionRecord, request: DeletionRequest): string | undefined {
  const { id } = running.document;
  const fields = differences(request, running).map((difference) => `  ${difference}`);
  if (fields.length === 0) return undefined;
  return [
    `The deletion ${id} is under way, and this request differs from it:`,
    ...fields,
    `Join it as it is (decom delete ${id}), give it other credentials (decom credentials-updated ${id} --profile …),`,
    `or cancel it first (decom cancel ${id}).`,
  ].join('\n');
}

async function planOf(backend: Backend, input: PlanInput): Promise<Pick<Admission, 'plan' | 'input'>> {
  const result = await backend.plan(input);
  if ('complaint' in result) throw new RequestError(result.complaint);
  const { document: plan, ledger } = result;
  // The account and the networks that the plan shows are the ones that bound the run.
  return { plan, input: plan.state === 'planned' ? { ...input, ledger, earlier: [], unchecked: NO_CHOICES } : input };
}
