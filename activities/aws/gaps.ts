import { unique } from '../../model/collections.js';
import type { Refusal } from '../../model/refusal.js';
import type { Gap } from '../../model/resource.js';
import { abridge } from '../../model/text.js';
import { gapFor } from '../gap.js';
import { hostOf } from '../shared-tag.js';
import { idsOf, type Kind, type Listed, serviceOf } from './kind.js';
import { tagValue } from './tags.js';

interface Failure {
  refusal: Refusal;
  endangers: string[];
  kind?: Kind;
}

/** The listings of one survey that were denied. */
export class Gaps {
  private readonly failures = new Map<string, Failure[]>();

  get mayHideParents(): boolean {
    return [...this.failures.values()].flat().some(({ kind }) => !kind?.peripheral);
  }

  async unlessDenied<T>(id: string, endangers: string[], listing: Promise<T>, kind?: Kind): Promise<T | undefined> {
    try {
      return await listing;
    } catch (error) {
      const { refusal } = gapFor(id, endangers, error);
      const service = kind && serviceOf(kind);
      const orSkip = service && service !== 'ec2' ? ` (or cancel, and delete with --skip-service ${service})` : '';
      const remedy = (refusal.remedy ?? 'Remove the cause') + orSkip;
      this.note(id, { refusal: { ...refusal, remedy }, endangers, kind });
      return undefined;
    }
  }

  /** A stack would delete its members of that kind unjudged. */
  unlessKindDenied<T>(kind: Kind, listing: Promise<T>): Promise<T | undefined> {
    return this.unlessDenied(kind.actions.list, [...kind.endangers, 'stack'], listing, kind);
  }

  /** What is asked for by id cannot be left out: not to look at it would be to take it for gone. */
  noteSkipped(kind: Kind, ids: string[]): void {
    const hidden = ids.filter((id) => kind.idPattern?.test(id));
    if (hidden.length === 0) return;
    const service = serviceOf(kind);
    const message = `policy.skipServices leaves out ${service}, but the deletion has to look at ${abridge(hidden)}`;
    const refusal: Refusal = {
      cause: 'needs-person',
      message,
      remedy: `Cancel, and delete without skipping ${service}`,
    };
    this.note(kind.actions.list, { refusal, endangers: [], kind });
  }

  /** `sought` is what the survey was asked about by id. */
  among(listed: Listed[], sought: string[]): Gap[] {
    return [...this.failures].flatMap(([id, failures]) => {
      const [{ refusal, kind } = {}] = failures;
      const leavesTag = kind?.leavesTag;
      const managed = idsOf(listed.filter(({ tags }) => leavesTag && tagValue(tags, leavesTag)));
      const endangers = unique([...failures.flatMap((failure) => failure.endangers), ...managed]);
      const hides = kind?.peripheral ? sought.filter((other) => kind.idPattern?.test(hostOf(other))) : undefined;
      return refusal ? [{ id, refusal, endangers, hides }] : [];
    });
  }

  private note(id: string, failure: Failure): void {
    this.failures.set(id, [...(this.failures.get(id) ?? []), failure]);
  }
}
