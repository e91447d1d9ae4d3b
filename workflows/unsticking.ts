import { workflowInfo } from '@temporalio/workflow';
import { refusalBlocker } from '../model/blockers.js';
import type { Move } from '../model/cluster.js';
import { present, unique } from '../model/collections.js';
import { awaitsPerson, type Blocker, blankDocument, type DeletionDocument, type Entry } from '../model/document.js';
import type { Ledger } from '../model/ledger.js';
import { type DeletionRecord, type Target, type Trouble, targetOf, type UnstickInput } from '../model/protocol.js';
import { isAboutCredentials, passesWithTime, type Refusal } from '../model/refusal.js';
import { Remedies } from '../model/remedies.js';
import type { CredentialsReference } from '../model/request.js';
import { afterRefusal } from '../model/troubles.js';
import {
  blockersFor,
  credentialsRefusalIn,
  entriesFor,
  nextMove,
  pinServer,
  releaseTime,
  type Sighting,
  type Stuck,
  warningOnLeaving,
} from '../model/unstick.js';

const keyOf = ({ action, object }: Move): string => `${action} ${object.ref.uid}`;

/** The state that the workflow `unstick` and its handlers share. */
export class Unsticking {
  readonly document: DeletionDocument;
  credentials?: CredentialsReference;
  /** Raised when a person asks for another look. */
  nudges = 0;

  private readonly remedies: Remedies;
  private readonly troubles: Map<string, Trouble>;
  private ledger: Ledger;
  private stuck: Stuck[];
  /** Why the objects cannot be read. */
  private outage?: { refusal: Refusal; since: number };

  constructor(readonly input: UnstickInput) {
    const { id, request, startedAt, carried } = input;
    const account = request.azure?.subscriptionId;
    this.document = carried?.document ?? { ...blankDocument(id, request.name, 'running'), account, startedAt };
    this.credentials = input.credentials;
    this.remedies = new Remedies(id);
    this.troubles = new Map(carried?.troubles);
    this.ledger = input.ledger;
    this.stuck = carried?.stuck ?? [];
    this.outage = carried?.outage;
    // What the plan showed is reported even if it has gone before the first look.
    if (!carried) this.document.resources = input.ledger.objects;
  }

  get target(): Target {
    return targetOf(this.record(), workflowInfo().runId);
  }

  record(): DeletionRecord {
    const { credentials, ledger, document } = this;
    return { format: 1, request: this.input.request, credentials, ledger, document };
  }

  handover(): UnstickInput {
    const { credentials, ledger, document, stuck, outage } = this;
    return { ...this.input, credentials, ledger, carried: { document, stuck, outage, troubles: [...this.troubles] } };
  }

  nudge(): void {
    this.nudges += 1;
    this.troubles.clear();
    if (awaitsPerson(this.document.state)) this.document.state = 'running';
  }

  see(sighting: Sighting): void {
    const { document } = this;
    const held = new Set(sighting.stuck.flatMap(({ object, finding }) => (finding ? [object.ref.uid] : [])));
    const left = this.stuck.filter(({ object }) => !held.has(object.ref.uid));
    document.warnings = unique([...document.warnings, ...present(left.map(warningOnLeaving))]);
    const there = new Set(sighting.stuck.map(({ object }) => object.id));
    const earlier = document.resources.map((entry): Entry => {
      if (entry.fate === 'keep' || there.has(entry.id)) return entry;
      return {
        ...entry,
        fate: 'deleted',
        why: entry.fate === 'blocked' ? `no longer held; before: ${entry.why}` : entry.why,
      };
    });
    const entries = [...earlier, ...sighting.stuck.flatMap(entriesFor)];
    document.resources = [...new Map(entries.map((entry) => [entry.id, entry])).values()];
    this.ledger = pinServer(this.ledger, sighting);
    this.stuck = sighting.stuck;
    this.outage = undefined;
  }

  failToSee(refusal: Refusal): void {
    this.outage = { refusal, since: this.outage?.since ?? Date.now() };
  }

  dueMoves(): Move[] {
    return this.moves().filter(
      (move) => this.timeOf(move) <= Date.now() && (this.troubles.get(keyOf(move))?.notBefore ?? 0) <= Date.now(),
    );
  }

  untilNextRelease(): number {
    const waits = this.moves().map((move) => this.timeOf(move) - Date.now());
    return Math.min(...waits.filter((ms) => ms > 0));
  }

  /** Even a success counts as a try, so that what is undone at once becomes a blocker in the end. */
  noteTry(move: Move, refusal: Refusal | undefined): void {
    const outcome: Refusal = refusal
      ? { ...refusal, message: `${move.object.id} cannot be changed: ${refusal.message}` }
      : {
          cause: 'held',
          message: `${move.object.id} was changed, but has not gone`,
          remedy: 'Stop whatever undoes it',
        };
    this.troubles.set(
      keyOf(move),
      afterRefusal(this.troubles.get(keyOf(move)), outcome, Date.now(), this.input.timing),
    );
  }

  /** Sets the state, and says what it waits for. */
  takeStock(): void {
    const { outage, remedies, stuck } = this;
    const blockers: Blocker[] = stuck.flatMap((one) => blockersFor(one, remedies));
    const waitingFor: string[] = [];
    if (outage) {
      const patient = passesWithTime(outage.refusal) && Date.now() - outage.since < this.input.timing.refusalPatience;
      if (patient) waitingFor.push(outage.refusal.message);
      else blockers.unshift(refusalBlocker(outage.refusal, remedies));
    }
    for (const move of this.moves()) {
      const { id } = move.object;
      const { message, remedy } = this.troubles.get(keyOf(move)) ?? {};
      const until = new Date(releaseTime(move.object, this.input.graceMs)).toISOString();
      if (message && remedy) blockers.push({ id, reason: message, holds: [], remedy: remedies.after(remedy) });
      else waitingFor.push(message ?? `${id} is held by its operator, which has until ${until}`);
    }
    const refusal = outage?.refusal ?? credentialsRefusalIn(stuck);
    const stalled = refusal && isAboutCredentials(refusal) ? 'waiting-for-credentials' : 'blocked';
    const state = waitingFor.length > 0 || blockers.length === 0 ? 'running' : stalled;
    Object.assign(this.document, { state, blockers, waitingFor });
  }

  private moves(): Move[] {
    return this.outage ? [] : present(this.stuck.map(nextMove));
  }

  private timeOf({ action, object }: Move): number {
    return action === 'release' ? releaseTime(object, this.input.graceMs) : 0;
  }
}
