import { condition, workflowInfo } from '@temporalio/workflow';
import { blankDocument, type DeletionDocument, type Step } from '../model/document.js';
import type { Choices, Ledger } from '../model/ledger.js';
import type { DeletionInput, DeletionRecord, Target, Trouble } from '../model/protocol.js';
import type { Refusal } from '../model/refusal.js';
import { Remedies } from '../model/remedies.js';
import type { CredentialsReference, DeletionRequest } from '../model/request.js';
import { backoff, type Timing } from '../model/timing.js';
import { afterRefusal } from '../model/troubles.js';
import { Batches } from './batches.js';
import { Findings } from './findings.js';
import { Publisher } from './publisher.js';
import { documentOf } from './status.js';

/** Thrown from a pause, to unwind the saga before continue-as-new. */
export class Handover extends Error {}

/** The one state object that the saga and its handlers share. */
export class Deletion {
  readonly request: DeletionRequest;
  readonly timing: Timing;
  readonly remedies: Remedies;
  readonly findings: Findings;
  readonly batches = new Batches(this);
  readonly troubles: Map<string, Trouble>;
  /** Calls that keep failing, and without which a step cannot go on. */
  readonly outages = new Map<string, { refusal: Refusal; needsPerson: boolean }>();
  /** The parts of the document that are set rather than derived. */
  readonly facts: DeletionDocument;
  credentials?: CredentialsReference;
  earlier: Ledger[];
  unchecked: Choices;
  /** Nothing more can happen in the sweep without a person. */
  stalled = false;
  /** The outcome is settled, and only the receipt remains. */
  closing = false;
  /** Raised by everything that a waiting step may care about. */
  events = 0;
  /** Raised when a person asks for another look. */
  nudges = 0;

  private readonly publisher = new Publisher();
  private looks: number;
  private epoch = 0;

  constructor(private readonly input: DeletionInput) {
    const { id, request, carried } = input;
    this.request = request;
    this.timing = input.timing;
    this.credentials = input.credentials;
    this.earlier = input.earlier;
    this.unchecked = input.unchecked;
    this.remedies = new Remedies(id);
    this.facts = carried?.document ?? { ...blankDocument(id, request.name, 'running'), startedAt: input.startedAt };
    this.looks = carried?.looks ?? 0;
    this.troubles = new Map(carried?.troubles);
    this.stalled = this.facts.state === 'blocked';
    this.findings = new Findings(request, input.ledger, this.remedies, this.facts.resources, (returned) =>
      this.noteRefusal(returned, { cause: 'held', message: 'it is listed again after its deletion' }),
    );
  }

  get target(): Target {
    const { request, credentials, findings } = this;
    return { request, credentials, account: findings.ledger.account, epoch: `${workflowInfo().runId}:${this.epoch}` };
  }

  record(): DeletionRecord {
    const { request, credentials, findings } = this;
    return { format: 1, request, credentials, ledger: findings.ledger, document: documentOf(this) };
  }

  handover(): DeletionInput {
    const { credentials, ledger, document } = this.record();
    const carried = { document, looks: this.looks, troubles: [...this.troubles] };
    return { ...this.input, credentials, ledger, earlier: this.earlier, unchecked: this.unchecked, carried };
  }

  publish(): void {
    this.publisher.publish(this.record());
  }

  noteRefusal(id: string, refusal: Refusal): void {
    this.troubles.set(id, afterRefusal(this.troubles.get(id), refusal, Date.now(), this.timing));
  }

  reloadCredentials(): void {
    this.epoch += 1;
  }

  /** A person has changed something: forget what was refused, and look at once. */
  nudge(): void {
    this.nudges += 1;
    this.events += 1;
    this.looks = 0;
    this.stalled = false;
    this.troubles.clear();
    this.outages.clear();
    this.reloadCredentials();
    this.findings.doubt();
  }

  /** The time until the next unprompted look. Each is later than the last. */
  nextLook(): number {
    return backoff(this.timing.firstLook, this.timing.longestLook, this.looks++);
  }

  /** Every wait goes through here, so that it is on show, and so that history stays bounded. */
  async pause(summary: string, until: () => boolean, ms?: number): Promise<void> {
    this.publish();
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    if (ms === undefined) await condition(until);
    else await condition(until, Math.max(1, ms), { summary });
    if (continueAsNewSuggested || historyLength >= this.timing.historyEvents) throw new Handover();
  }

  async step<T>(name: string, work: () => Promise<T>): Promise<T> {
    this.markStep({ name, state: 'running' });
    const result = await work();
    this.markStep({ name, state: 'done' });
    return result;
  }

  skip(name: string, why: string): void {
    this.markStep({ name, state: 'skipped', why });
  }

  private markStep(step: Omit<Step, 'at'>): void {
    const earlier = this.facts.steps.find(({ name }) => name === step.name);
    if (earlier) Object.assign(earlier, { why: undefined }, step);
    else this.facts.steps.push({ ...step, at: new Date().toISOString() });
  }
}
