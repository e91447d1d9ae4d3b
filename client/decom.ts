import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError, type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import type { Receipts } from '../activities/receipts.js';
import { awaitsPerson, blankDocument, type DeletionDocument, hasEnded } from '../model/document.js';
import { durationMs } from '../model/duration.js';
import { ConflictError, RequestError } from '../model/errors.js';
import type { Word } from '../model/ledger.js';
import {
  type Answer,
  attributesOf,
  CREDENTIALS_SIGNAL,
  DELETE_WORKFLOW,
  type DeletionInput,
  type DeletionRecord,
  MEMO_KEY,
  RETRY_SIGNAL,
  STATUS_QUERY,
  UNSTICK_WORKFLOW,
} from '../model/protocol.js';
import {
  type CredentialsReference,
  type DeletionRequest,
  parseCredentialsReference,
  parseIds,
  parseRequest,
  parseUnstickRequest,
  type RequestInput,
  type UnstickRequest,
} from '../model/request.js';
import type { Summary } from '../model/summary.js';
import type { Timing } from '../model/timing.js';
import { isUnstickId } from '../model/unstick.js';
import { type Admission, admit } from './admission.js';
import { startSearchable } from './attributes.js';
import { askQuickly, type Backend } from './backend.js';
import { Catalogue, type KnownRecord } from './catalogue.js';
import { runOf } from './enrolments.js';
import { type FollowOptions, follow } from './follow.js';
import { deletionId } from './identity.js';
import { Roster } from './roster.js';
import { isUnmet, UnmetError } from './unmet.js';
import { admitUnsticking } from './unstick-admission.js';

export interface StartOptions {
  /** Sees the plan before anything changes. Throw to start nothing. */
  confirm?(plan: DeletionDocument): Promise<void> | void;
}

export interface CancelOptions {
  /** Answer after this long, even if calls are still in flight. The cancellation stands. */
  waitMs?: number;
}

const CANCEL_LOOK_MS = 100;
const CANCELLING = 'It is being cancelled: it starts nothing more, and ends after the calls in flight';

/** Everything that the command line can do. Each `nameOrId` is a cluster's name or a deletion's id. */
export class Decom {
  private readonly catalogue: Catalogue;
  private readonly roster: Roster;

  constructor(
    private readonly backend: Backend,
    private readonly receipts: Receipts,
    private readonly timing: Timing,
    private readonly notify: (notice: string) => void,
  ) {
    this.catalogue = new Catalogue(backend, receipts);
    this.roster = new Roster(this.catalogue, receipts);
  }

  /** Whether a deletion goes on after `close`. With the embedded server it is interrupted, and can be resumed. */
  get workersStay(): boolean {
    return this.backend.workersStay;
  }

  /** Leaves what is started from now on to the configured server's workers, or to `decom serve`. Throws if there is neither. */
  detach(): Promise<void> {
    return this.backend.detach();
  }

  /**
   * Loads the embedded worker in the background. Given a request that needs no confirmation, it also starts the embedded
   * server and the worker, so that both are up by the time that `start` has made the plan.
   */
  warmUp(request?: RequestInput): void {
    this.backend.warmUp(request && deletionId(parseRequest(request)));
  }

  async plan(request: RequestInput): Promise<DeletionDocument> {
    const { plan, conflict } = await admit(this.backend, this.catalogue, parseRequest(request));
    return conflict ? { ...plan, warnings: [...plan.warnings, conflict] } : plan;
  }

  async delete(request: RequestInput, options: StartOptions & FollowOptions = {}): Promise<DeletionDocument> {
    const started = await this.start(request, options);
    return hasEnded(started.state) ? started : this.follow(started.id, options);
  }

  /** Starts the deletion, or joins the one that is under way. The answer has ended if there was nothing to start. */
  async start(request: RequestInput, options: StartOptions = {}): Promise<DeletionDocument> {
    return this.begin(() => admit(this.backend, this.catalogue, parseRequest(request)), options);
  }

  /** Frees the Azure Service Operator objects that hang in deletion in one namespace. */
  async unstick(request: UnstickRequest, options: StartOptions & FollowOptions = {}): Promise<DeletionDocument> {
    const started = await this.startUnstick(request, options);
    return hasEnded(started.state) ? started : this.follow(started.id, options);
  }

  async startUnstick(request: UnstickRequest, options: StartOptions = {}): Promise<DeletionDocument> {
    return this.begin(() => admitUnsticking(this.backend, this.catalogue, parseUnstickRequest(request)), options);
  }

  /** The request of the run of `unstick` with this id, with which `startUnstick` resumes it. */
  async unstickRequestOf(id: string): Promise<UnstickRequest | undefined> {
    const record = isUnstickId(id) ? await this.catalogue.byId(id) : undefined;
    if (!record) return undefined;
    const { name, platform, azure, policy } = record.request;
    return { namespace: name, context: platform?.context, ...azure, gracePeriod: policy.gracePeriod };
  }

  private async begin(admitting: () => Promise<Admission>, options: StartOptions): Promise<DeletionDocument> {
    const admission = await admitting();
    const { plan, running, conflict, receipt } = admission;
    if (conflict) throw new ConflictError(conflict);
    if (receipt) {
      return {
        ...receipt.document,
        message: 'It was deleted before, and a fresh listing finds nothing more to delete.',
      };
    }
    if (!running && hasEnded(plan.state)) return plan;
    if (running) await this.checkJoinable(running);
    await options.confirm?.(plan);
    const warnings: string[] = [];
    try {
      await (running ? this.join(admission, running, warnings) : this.launch(admission));
    } catch (error) {
      // Another command started it, or it ended, while this one was asking.
      if (!(error instanceof WorkflowExecutionAlreadyStartedError || error instanceof WorkflowNotFoundError))
        throw error;
      if (!running) {
        await this.clearEnded(plan.id);
        return this.begin(admitting, options);
      }
    }
    const document = await this.status(plan.id);
    return { ...document, warnings: [...document.warnings, ...warnings] };
  }

  async follow(nameOrId: string, options: FollowOptions = {}): Promise<DeletionDocument> {
    const first = await this.status(nameOrId);
    return follow(this.backend, first, () => this.status(first.id), options);
  }

  async status(nameOrId: string): Promise<DeletionDocument> {
    const record = await this.catalogue.resolve(nameOrId);
    if (hasEnded(record.document.state)) return this.keepReceipt(record);
    const document = await this.current(record);
    if (!record.cancelling || hasEnded(document.state)) return document;
    return { ...document, waitingFor: [CANCELLING, ...document.waitingFor] };
  }

  private async current(record: DeletionRecord): Promise<DeletionDocument> {
    const { id } = record.document;
    if (!(await this.backend.isServed(id))) return this.interrupted(record.document);
    const handle = await this.handle(id);
    const live = await askQuickly(await this.backend.client(), () => handle.query<DeletionDocument>(STATUS_QUERY));
    return live ?? (this.workersStay ? this.interrupted(record.document) : record.document);
  }

  /** Newest first. Progress is as last recorded, which may be a few resources behind `status`. */
  async list(): Promise<DeletionDocument[]> {
    const documents = (await this.catalogue.all()).map(({ document }) => document);
    return Promise.all(
      documents.map(async (document) =>
        hasEnded(document.state) || (await this.backend.isServed(document.id)) ? document : this.interrupted(document),
      ),
    );
  }

  /** As `list`, in brief. Called again, it reads only what can have changed. */
  async summaries(): Promise<Summary[]> {
    return Promise.all(
      (await this.roster.all()).map(async (summary) =>
        hasEnded(summary.state) || (await this.backend.isServed(summary.id))
          ? summary
          : { ...summary, state: 'interrupted', resume: this.backend.resumeCommand(summary.id) },
      ),
    );
  }

  /** The request of the deletion with exactly this id, with which `start` resumes it. */
  async requestOf(id: string): Promise<DeletionRequest | undefined> {
    const record = isUnstickId(id) ? undefined : await this.catalogue.byId(id);
    // Keeps and claims have moved on since, and the deletion knows its own claims.
    return record && { ...record.request, keep: hasEnded(record.document.state) ? keptBy(record) : [], claim: [] };
  }

  keep(nameOrId: string, ids: string[]): Promise<Answer[]> {
    return this.say('keep', nameOrId, ids);
  }

  claim(nameOrId: string, ids: string[]): Promise<Answer[]> {
    return this.say('claim', nameOrId, ids);
  }

  async credentialsUpdated(nameOrId: string, reference: CredentialsReference = {}): Promise<DeletionDocument> {
    const checked = parseCredentialsReference(reference);
    return this.tell(nameOrId, (handle) => handle.signal(CREDENTIALS_SIGNAL, checked));
  }

  retry(nameOrId: string): Promise<DeletionDocument> {
    return this.tell(nameOrId, (handle) => handle.signal(RETRY_SIGNAL));
  }

  /** Waits for the calls in flight. With no worker on a configured server, it takes effect when one comes. */
  cancel(nameOrId: string, { waitMs = Infinity }: CancelOptions = {}): Promise<DeletionDocument> {
    return this.tell(nameOrId, async (handle) => {
      const id = handle.workflowId;
      await handle.cancel();
      if (this.workersStay && (await this.status(id)).state === 'interrupted') return;
      await this.backend.whileAnswering(id, async () => {
        // Not the workflow's result, which may wait for a webhook.
        const isOver = async (): Promise<boolean> => hasEnded((await this.catalogue.resolve(id)).document.state);
        for (const deadline = Date.now() + waitMs; Date.now() < deadline && !(await isOver()); )
          await sleep(CANCEL_LOOK_MS);
      });
    });
  }

  /** The embedded server's UI, if this was opened `withUi` and was the first to need the server. */
  uiUrl(): Promise<string | undefined> {
    return this.backend.uiUrl();
  }

  /** How an unfinished deletion will stand after `close`. One that awaits a person keeps saying so. */
  async leave(document: DeletionDocument): Promise<DeletionDocument> {
    if (await this.backend.isServedElsewhere(document.id)) return document;
    const { resume } = this.interrupted(document);
    return awaitsPerson(document.state) ? { ...document, resume } : this.interrupted(document);
  }

  private interrupted(document: DeletionDocument): DeletionDocument {
    return { ...document, state: 'interrupted', waitingFor: [], resume: this.backend.resumeCommand(document.id) };
  }

  close(): Promise<void> {
    return this.backend.close();
  }

  private async launch({ input, plan }: Admission): Promise<void> {
    const { id, request, ledger } = input;
    const startedAt = new Date().toISOString();
    const { account, region, networks, resources } = plan;
    const document = { ...blankDocument(id, request.name, 'running'), account, region, networks, resources, startedAt };
    const record: DeletionRecord = { format: 1, request, ledger, document };
    const client = await this.backend.client();
    const [type, job] = isUnstickId(id)
      ? [UNSTICK_WORKFLOW, 'Unstick the namespace']
      : [DELETE_WORKFLOW, 'Delete the cluster'];
    await this.backend.enrol({ id, startedAt });
    await startSearchable(client, (withAttributes) =>
      client.workflow.start<(input: DeletionInput) => Promise<DeletionDocument>>(type, {
        typedSearchAttributes: withAttributes ? attributesOf(record) : undefined,
        workflowId: id,
        taskQueue: this.backend.taskQueue(id),
        staticSummary: `${job} \`${request.name}\``,
        staticDetails: `For every resource and its evidence: \`decom report ${id}\``,
        memo: { [MEMO_KEY]: record },
        args: [{ ...input, timing: this.timing, graceMs: durationMs(request.policy.gracePeriod) ?? 0, startedAt }],
      }),
    );
    await this.backend.serve(id, true, async () => undefined);
  }

  /** A run that has ended holds its id for as long as it retries a webhook, which must not hold up the next. */
  private async clearEnded(id: string): Promise<void> {
    const { runId, status, memo } = await (await this.handle(id)).describe();
    const record = memo?.[MEMO_KEY] as DeletionRecord | undefined;
    if (status.name !== 'RUNNING' || !record || !hasEnded(record.document.state)) return;
    const client = await this.backend.client();
    const run = client.workflow.getHandle(id, runId);
    await askQuickly(client, () => run.result());
    await run.terminate('It had ended, and a new run needs its id').catch(() => undefined);
  }

  private async checkJoinable(running: KnownRecord): Promise<void> {
    const { id, state } = running.document;
    if (running.cancelling || state === 'cancelled') {
      throw new ConflictError(
        `${id} is being cancelled. Repeat this once it has ended; decom cancel ${id} waits for that.`,
      );
    }
    await this.backend.checkJoinable(running);
  }

  /** Adds to `warnings` each answer that is not a plain yes. */
  private async join(
    { plan, news, overruled = [] }: Admission,
    running: KnownRecord,
    warnings: string[],
  ): Promise<void> {
    const ask = async (word: Word): Promise<Answer[]> =>
      news[word].length > 0 ? this.say(word, plan.id, news[word]) : [];
    const note = (word: Word, answers: Answer[]): void => {
      for (const { id, answer, why } of answers) {
        const line = `${word} ${id}: ${answer}: ${why}`;
        this.notify(line);
        if (answer !== 'applied') warnings.push(line);
      }
    };
    // The plan and the question took time.
    await this.checkJoinable((await this.catalogue.byId(plan.id)) ?? running);
    // First, since whoever asks for the rest counts on the keeps.
    const kept = await ask('keep');
    if (kept.some(isUnmet)) {
      throw new UnmetError(
        kept,
        `A keep does not hold, so this request has neither resumed ${plan.id} nor claimed anything. If it was running, it still is.`,
      );
    }
    note('keep', kept);
    await this.backend.enrol(runOf(running));
    const takeOver = plan.state === 'planned' && !(await this.backend.leavesToService(runOf(running)));
    return this.backend.serve(plan.id, takeOver, async () => {
      note('claim', [...overruled, ...(await ask('claim'))]);
      await (await this.handle(plan.id)).signal(CREDENTIALS_SIGNAL);
    });
  }

  private async say(word: Word, nameOrId: string, given: string[]): Promise<Answer[]> {
    const ids = parseIds(given);
    const { id, state } = (await this.catalogue.resolve(nameOrId)).document;
    if (isUnstickId(id)) throw new RequestError(`${id} deletes nothing in a cloud, so there is nothing to ${word}.`);
    if (hasEnded(state))
      return ids.map((late) => ({ id: late, answer: 'too-late', why: `the deletion has ended as ${state}` }));
    const handle = await this.handle(id);
    return this.backend.whileAnswering(id, () => handle.executeUpdate<Answer[], [string[]]>(word, { args: [ids] }));
  }

  /** A deletion that has ended is told nothing, and its state shows why. */
  private async tell(
    nameOrId: string,
    message: (handle: WorkflowHandle) => Promise<unknown>,
  ): Promise<DeletionDocument> {
    const { id, state } = (await this.catalogue.resolve(nameOrId)).document;
    if (!hasEnded(state)) {
      await message(await this.handle(id)).catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
    }
    return this.status(id);
  }

  /** A configured server's worker writes the receipt on its own disk, so whoever sees the end keeps a copy. */
  private async keepReceipt(record: DeletionRecord): Promise<DeletionDocument> {
    await this.receipts
      .saveIfMissing(record)
      .catch((error: Error) => this.notify(`No receipt was saved: ${error.message}`));
    return record.document;
  }

  private async handle(id: string): Promise<WorkflowHandle> {
    return (await this.backend.client()).workflow.getHandle(id);
  }
}

function keptBy({ ledger, document }: DeletionRecord): string[] {
  return ledger.keep.filter((id) => document.resources.some((entry) => entry.id === id));
}
