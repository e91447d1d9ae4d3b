import { patched } from '@temporalio/workflow';
import type { Halt, Move, Observation } from '../model/cluster.js';
import { present, unique } from '../model/collections.js';
import type { Blocker, Entry } from '../model/document.js';
import { withObservation } from '../model/ledger.js';
import { finalizerBlocker, platformBlocker } from '../model/object-blockers.js';
import type { Trouble, WatchMemory } from '../model/protocol.js';
import { passesWithTime } from '../model/refusal.js';
import { DRAINED, Situation } from '../model/situation.js';
import { doubtAboutSite, platformHalts } from '../model/standstill.js';
import { count } from '../model/text.js';
import { afterRefusal } from '../model/troubles.js';
import { change, read, refusalIn } from './activities.js';
import type { Deletion } from './deletion.js';
import { persist } from './persist.js';

const LONGEST_QUIET_MS = 120_000;
const VERBS = { retain: 'set to Retain', delete: 'deleted', waive: 'skipped', release: 'released' };

/** What the deletion knows of the Kubernetes objects, and what it does to them. */
export class Watch {
  observation?: Observation;
  /** The platform's answer to a rehearsed deletion, while that is no. */
  refusal?: Halt;
  /** A change is on its way to an API server. */
  acting = false;
  /** Raised by each credentialsUpdated, and caught up with by each waking. */
  signals = 0;
  woken = -1;
  revivedAt = 0;
  /** When the objects last changed. */
  changedAt = Date.now();
  /** It is the platform's turn to be asked, so what stands in the way of that is a blocker. */
  asking = false;
  /** The platform was asked and no answer came, so it may be at work. */
  unanswered = false;
  /** The last waking failed for a reason that passes. */
  wakeIsOwed = false;
  /** Claims whose deletion was cut short, perhaps before that of the pods that hold them. */
  halfDeleted: string[] = [];
  /** The platform has been told to leave what the cluster's controllers made. */
  spared = false;
  /** The deletion has succeeded, so an API server that is silent has gone with its cluster. */
  finished = false;
  troubles = new Map<string, Trouble>();
  private digest?: string;
  private last?: { sources: unknown[]; situation: Situation };

  constructor(private readonly deletion: Deletion) {}

  memory(): WatchMemory & Pick<Watch, 'unanswered' | 'wakeIsOwed' | 'halfDeleted'> {
    const { signals, woken, changedAt, digest, unanswered, wakeIsOwed, halfDeleted } = this;
    return { signals, woken, changedAt, digest, unanswered, wakeIsOwed, halfDeleted, troubles: [...this.troubles] };
  }

  restore(memory: WatchMemory | undefined): void {
    if (memory) Object.assign(this, memory, { troubles: new Map(memory.troubles) });
  }

  forgive(): void {
    this.troubles.clear();
    this.changedAt = Date.now();
  }

  situation(): Situation | undefined {
    const { findings, request, graceMs } = this.deletion;
    const { ledger, judgement, inventory } = findings;
    if (!this.observation || !judgement || !inventory) return undefined;
    const { observation, last } = this;
    const now = Date.now();
    // Making one indexes every resource. Time changes it only by ending a grace period.
    const sources = [observation, ledger, ledger.cluster?.expired.length, judgement, inventory];
    const stillHolds =
      last?.sources.every((source, index) => source === sources[index]) &&
      observation.objects.every((one) => last.situation.isInGrace(one) === last.situation.graceEnds(one) > now);
    if (last && stillHolds) return last.situation;
    const { volumes } = request.policy;
    const situation = new Situation({ observation, ledger, judgement, gaps: inventory.gaps, volumes, graceMs, now });
    this.last = { sources, situation };
    return situation;
  }

  halts(): Halt[] {
    const { request, findings } = this.deletion;
    const doubt = findings.inventory && doubtAboutSite(request, findings.ledger, findings.inventory, this.observation);
    return present([...platformHalts(findings.ledger, this.observation), this.refusal, doubt]);
  }

  async observe(summary = 'Read the Kubernetes objects'): Promise<void> {
    const { deletion } = this;
    const observation = await persist(deletion, 'platform', () => read(summary).observe(deletion.target));
    const { findings } = deletion;
    const before = JSON.stringify(findings.ledger.cluster);
    this.observation = observation;
    findings.adopt(withObservation(findings.ledger, observation, deletion.earlier));
    const digest = JSON.stringify([
      observation.halts,
      observation.objects.map(({ ref, deletedAt, finalizers }) => [ref.uid, deletedAt, finalizers.length]),
    ]);
    // A controller that has let go of an object has probably changed the cloud.
    if (digest !== this.digest || before !== JSON.stringify(findings.ledger.cluster)) {
      findings.doubt();
      deletion.events += 1;
    }
    if (digest !== this.digest) this.changedAt = Date.now();
    this.digest = digest;
  }

  /**
   * After an asking with no answer, an object that has vanished was either deleted or moved.
   * The cloud tells which: a cluster that was moved still has its machines.
   */
  settleUnanswered(situation: Situation): void {
    const { ledger, inventory, inDoubt } = this.deletion.findings;
    const { cluster } = ledger;
    if (!this.unanswered || situation.top || !cluster?.destroys.length || inDoubt) return;
    const standing = cluster.destroys.flatMap((selector) => situation.select(selector));
    const unseen = inventory?.gaps.some(({ hides }) => !hides);
    if (unseen || standing.some(({ role }) => role === 'workload') || !patched('settle-unanswered-asking')) return;
    cluster.asked = true;
    this.unanswered = false;
  }

  /** Writes down what the next observation may no longer show. */
  takeNotes(situation: Situation): void {
    const { ledger } = this.deletion.findings;
    if (!ledger.cluster) return;
    for (const { id } of situation.unprotected()) this.deletion.findings.attempted.add(id);
    const pending = situation.pending();
    const expired = pending.filter((object) => !situation.isInGrace(object)).map(({ id }) => id);
    ledger.cluster.expired = unique([...ledger.cluster.expired, ...expired]);
    const entries = [...ledger.objects, ...pending.map((object) => situation.entryOf(object))];
    ledger.objects = [...new Map(entries.map((entry) => [entry.id, entry])).values()];
  }

  /** What the situation calls for, and what is left of earlier moves. A claim's pods stay while any data is unsafe. */
  movesIn(situation: Situation): Move[] {
    const moves = situation.moves(this.deletion.findings.gone);
    if (moves.some(({ action }) => action === 'retain')) return moves;
    const unfinished = situation.objects.filter(
      ({ id, deletedAt }) =>
        deletedAt && this.halfDeleted.includes(id) && !moves.some(({ object }) => object.id === id),
    );
    return [...moves, ...unfinished.map((object): Move => ({ action: 'delete', object }))];
  }

  isDue(move: Move): boolean {
    const trouble = this.troubles.get(move.object.id);
    return !trouble || (trouble.notBefore ?? Infinity) <= Date.now();
  }

  isStuck(id: string): boolean {
    return this.troubles.get(id)?.remedy !== undefined;
  }

  async make(moves: Move[]): Promise<void> {
    const { findings, timing, target } = this.deletion;
    const { cluster } = findings.ledger;
    // Noted first: the answer may be lost.
    for (const { action, object } of moves) {
      if (action === 'retain') cluster?.retained.push(...object.tends.keys);
      if (action === 'delete' && cluster) cluster.drained[object.id] = object.ref.uid;
    }
    const summary = unique(moves.map(({ action }) => action))
      .map(
        (action) => `${count(moves.filter((move) => move.action === action).length, 'object')} to be ${VERBS[action]}`,
      )
      .join(', ');
    const refusals = await this.act(() => change(summary, timing.listingLife).changeObjects(target, moves)).catch(
      (error: unknown) => moves.map(() => refusalIn(error)),
    );
    moves.forEach(({ object: { id, role }, action }, index) => {
      const refusal = refusals[index];
      if (action === 'delete' && role === 'claim') {
        this.halfDeleted = this.halfDeleted.filter((other) => other !== id);
        if (refusal && passesWithTime(refusal) && patched('finish-deleting-claims')) this.halfDeleted.push(id);
      }
      const earlier = this.troubles.get(id);
      const message = `${id} cannot be ${VERBS[action]}: ${refusal?.message ?? 'it is back as it was'}`;
      // Even a success counts as a try, so that what is undone at once is not redone without end.
      const trouble = afterRefusal(
        refusal || !earlier?.remedy ? earlier : undefined,
        { cause: 'held', ...refusal, message },
        Date.now(),
        timing,
      );
      this.troubles.set(
        id,
        refusal ? trouble : { ...trouble, message: '', remedy: trouble.remedy && 'Stop whatever undoes it' },
      );
    });
  }

  async act<T>(work: () => Promise<T>): Promise<T> {
    this.acting = true;
    try {
      return await work();
    } finally {
      this.acting = false;
    }
  }

  /** Controllers get this long after their last sign of life, even when their grace has ended. */
  quietEnds(): number {
    const { timing, graceMs } = this.deletion;
    return this.changedAt + Math.max(timing.controllerPatience, Math.min(graceMs, LONGEST_QUIET_MS));
  }

  entries(situation: Situation | undefined): Entry[] {
    const current = situation?.entries() ?? [];
    const there = new Set(this.observation?.objects.map(({ id }) => id));
    const asLastKnown = (entry: Entry): Entry => {
      if (entry.why !== DRAINED || !this.observation?.workloadGone) return { ...entry, fate: 'deleted' };
      return this.finished
        ? { ...entry, fate: 'deleted', why: `${DRAINED}, or gone with its API server` }
        : { ...entry, why: 'its API server does not answer' };
    };
    const gone = this.deletion.findings.ledger.objects.filter(({ id }) => situation && !there.has(id));
    return [...current, ...gone.map(asLastKnown)];
  }

  blockers(situation: Situation): Blocker[] {
    const { findings, remedies } = this.deletion;
    const { judgement } = findings;
    if (!judgement) return [];
    const stuck = unique(situation.moves().map(({ object }) => object.id)).flatMap((id) => {
      const { message, remedy } = this.troubles.get(id) ?? {};
      return remedy
        ? [
            {
              id,
              reason: message || `${id} is back as it was after each change`,
              holds: [],
              remedy: remedies.after(remedy),
            },
          ]
        : [];
    });
    // A controller that waits for the cloud to be cleared is not dead. What has a turn waits for the controller.
    const cloudIsClear = ![...judgement.verdicts.values()].some(
      ({ fate, resource }) => fate !== 'keep' && !resource.turn && !findings.gone.has(resource.id),
    );
    const patient = Date.now() < this.quietEnds() || this.deletion.paces.get('cloud') === 'working';
    const overdue = situation
      .pending()
      .filter(
        (object) =>
          !patient && (object.deletedAt || (object.role === 'child' && !situation.top)) && !situation.isInGrace(object),
      );
    const leaves = overdue.filter((object) => situation.isLeaf(object) && (cloudIsClear || object.role !== 'cluster'));
    return present([
      this.asking && platformBlocker(situation, judgement, remedies),
      ...stuck,
      ...leaves.map((object) => finalizerBlocker(object, situation, judgement, remedies)),
    ]);
  }

  describe(situation: Situation): string[] {
    const retries = situation
      .moves()
      .flatMap(({ object }) => (this.isStuck(object.id) ? [] : (this.troubles.get(object.id)?.message ?? [])));
    const waits = situation.pending().flatMap((object) => {
      if (!object.deletedAt || !situation.isLeaf(object)) return [];
      const ends = situation.graceEnds(object);
      const grace = ends > Date.now() ? `, whose controller has until ${new Date(ends).toISOString()}` : '';
      return [`${object.id} is held by ${object.finalizers.map(({ name }) => name).join(', ')}${grace}`];
    });
    return present([...retries, ...waits]);
  }
}
