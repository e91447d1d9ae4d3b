import { createHash } from 'node:crypto';
import { durationMs } from '../model/duration.js';
import type { DeletionRecord } from '../model/protocol.js';
import type { DeletionRequest } from '../model/request.js';

/** It follows from the request alone, so that a deletion can start while its credentials are bad. */
export function deletionId({ name, aws }: DeletionRequest): string {
  const account = aws.accountId ?? aws.roleArn?.split(':')[4] ?? `profile:${aws.profile ?? ''}`;
  return `${name}-${createHash('sha256')
    .update(JSON.stringify([name, 'aws', aws.region, account]))
    .digest('hex')
    .slice(0, 8)}`;
}

export function accountOf({ request, ledger }: DeletionRecord): string | undefined {
  return ledger.account ?? request.aws.accountId;
}

/** Whether two requests could mean one cluster, were they to reach one account. */
export function namesakes(left: DeletionRequest, right: DeletionRequest): boolean {
  return left.name === right.name && left.aws.region === right.aws.region;
}

function leaves(value: unknown, path: string[] = []): [string, unknown][] {
  if (typeof value !== 'object' || value === null) return [[path.join('.'), value]];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]));
}

function fieldsOf({ keep, claim, ...request }: DeletionRequest): Map<string, unknown> {
  return new Map(leaves(request));
}

/** How a request differs from that of a running deletion, keeps and claims apart. */
export function differences(request: DeletionRequest, running: DeletionRecord): string[] {
  const { profile, roleArn, ...place } = running.request.aws;
  const asSignalled = running.credentials && { ...running.request, aws: { ...place, ...running.credentials } };
  const wanted = fieldsOf(request);
  const from = (other: DeletionRequest): string[] => {
    const current = fieldsOf(other);
    const differs = (field: string): boolean =>
      field === 'policy.gracePeriod'
        ? durationMs(request.policy.gracePeriod) !== durationMs(other.policy.gracePeriod)
        : wanted.get(field) !== current.get(field);
    return [...new Set([...wanted.keys(), ...current.keys()])]
      .filter(differs)
      .map((field) => `${field}: ${wanted.get(field) ?? 'not set'} here, but ${current.get(field) ?? 'not set'} there`);
  };
  return asSignalled && from(asSignalled).length === 0 ? [] : from(running.request);
}
