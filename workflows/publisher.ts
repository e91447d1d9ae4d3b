import { setCurrentDetails, upsertMemo } from '@temporalio/workflow';
import { type DeletionDocument, tally } from '../model/document.js';
import { type DeletionRecord, MEMO_KEY } from '../model/protocol.js';
import { markdownText } from '../model/text.js';

/** Progress alone is written this many times at most, so that history grows no faster than the cluster. */
const PROGRESS_MARKS = 20;
const MOST_LINES = 20;

/** Keeps the memo up to date. A query needs a live worker; the memo is what answers without one. */
export class Publisher {
  private published?: string;

  publish(record: DeletionRecord): void {
    const { document, ledger, credentials } = record;
    setCurrentDetails(details(document));
    const totals = tally(document.resources);
    const stride = Math.ceil((document.resources.length + 1) / PROGRESS_MARKS);
    const gist = JSON.stringify([
      document.state,
      document.steps.map(({ endedAt, ...step }) => step),
      document.blockers.map(({ id }) => id),
      [totals.deleted, totals.keep, totals.blocked, document.resources.length].map((total) =>
        Math.ceil(total / stride),
      ),
      [ledger.keep, ledger.claim, ledger.networks, credentials],
    ]);
    if (gist !== this.published) upsertMemo({ [MEMO_KEY]: record });
    this.published = gist;
  }
}

function details({ state, steps, resources, blockers, waitingFor }: DeletionDocument): string {
  const totals = tally(resources);
  const step = steps.findLast((candidate) => candidate.state === 'running')?.name;
  const lines = [
    ...blockers.map(
      ({ reason, remedy }) => `- **Blocked:** ${markdownText(`${reason}. ${remedy.replaceAll('\n', '. ')}`)}`,
    ),
    ...waitingFor.map((wait) => `- ${markdownText(wait)}`),
  ];
  return [
    `**${state}**${step ? ` at ${step}` : ''}: ${totals.deleted} deleted, ${totals.delete} to go, ${totals.blocked} blocked, ${totals.keep} kept`,
    '',
    ...lines.slice(0, MOST_LINES),
  ].join('\n');
}
