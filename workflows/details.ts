import { present } from '../model/collections.js';
import { type Blocker, type DeletionDocument, hasEnded, tally } from '../model/document.js';
import { CREDENTIALS_SIGNAL, RETRY_SIGNAL } from '../model/protocol.js';
import { abridge, count, markdownText } from '../model/text.js';

const MOST_ITEMS = 10;
const LONGEST_TEXT = 600;

/** A command of decom's, to the end of its line. One with a backtick or a control character stays escaped text. */
const COMMAND = /^(.*?: )(decom [ -_a-~]+)$/;

function text(words: string): string {
  return markdownText(words.length > LONGEST_TEXT ? `${words.slice(0, LONGEST_TEXT)}…` : words);
}

function withCommand(line: string): string {
  const [, words, command] = COMMAND.exec(line) ?? [];
  return words && command ? `${text(words)}\`${command}\`` : text(line);
}

function section<Item>(title: string, items: Item[], show: (item: Item) => string): string | undefined {
  if (items.length === 0) return undefined;
  const rest = items.length > MOST_ITEMS && `and ${items.length - MOST_ITEMS} more`;
  const lines = present([...items.slice(0, MOST_ITEMS).map(show), rest]);
  return `**${title}**\n\n${lines.map((line) => `- ${line}`).join('\n')}`;
}

function showBlocker({ reason, holds, remedy }: Blocker): string {
  const held = holds.length > 0 && text(`It holds up ${count(holds.length, 'resource')}: ${abridge(holds)}`);
  return present([text(reason), held, ...remedy.split('\n').map(withCommand)]).join('\n  - ');
}

/** The Markdown that Temporal's UI shows as a workflow's current details. */
export function detailsOf(document: DeletionDocument): string {
  const { state, steps, resources, blockers, waitingFor, warnings, message } = document;
  const totals = tally(resources);
  const running = hasEnded(state) ? [] : steps.filter((step) => step.state === 'running').map(({ name }) => name);
  const step = running.length > 0 ? `, at the step “${running.join('” and “')}”` : '';
  const progress = `: ${totals.deleted} deleted, ${totals.delete} to go, ${totals.blocked} blocked, ${totals.keep} kept`;
  const signal = state === 'waiting-for-credentials' ? CREDENTIALS_SIGNAL : state === 'blocked' && RETRY_SIGNAL;
  return present([
    `**${state}**${step}${resources.length > 0 ? progress : ''}`,
    message && withCommand(message),
    section('Blockers', blockers, showBlocker),
    signal && `Once that is mended, you can also send the signal \`${signal}\` from here, with no data.`,
    section('Waiting for', waitingFor, text),
    section('Warnings', warnings, text),
  ]).join('\n\n');
}
