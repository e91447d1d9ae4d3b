import type { Account } from '../account.js';
import { events, ruleNamed } from '../services/events.js';
import { sqs } from '../services/sqs.js';
import { direct, nameOf } from './direct.js';
import { type Tagged, tagList, uniqueName } from './tags.js';

export async function queue(account: Account, { name = uniqueName('queue-'), tags }: Tagged & { name?: string } = {}) {
  const { QueueUrl } = await direct(account, sqs, 'CreateQueue', { QueueName: name, tags });
  return { arn: `arn:aws:sqs:${account.region}:${account.id}:${name}`, url: QueueUrl as string };
}

/** Returns its ARN. The ids of its targets are 1, 2 and so on. */
export async function eventRule(
  account: Account,
  options: Tagged & { name?: string; targetArns?: string[]; managedBy?: string } = {},
): Promise<string> {
  const { name: Name = uniqueName('rule-'), targetArns = [], managedBy, tags } = options;
  const EventPattern = JSON.stringify({ source: ['aws.ec2'] });
  const { RuleArn } = await direct(account, events, 'PutRule', { Name, EventPattern, Tags: tagList(tags) });
  const Targets = targetArns.map((Arn, index) => ({ Id: `${index + 1}`, Arn }));
  await direct(account, events, 'PutTargets', { Rule: Name, Targets });
  await account.change((region) => Object.assign(ruleNamed(region, Name), { ManagedBy: managedBy }));
  return RuleArn;
}

/** Makes RemoveTargets report these targets, and no others, in FailedEntries. */
export const jamTargets = (account: Account, ruleArn: string, ids: string[]) =>
  account.change((region) => void Object.assign(ruleNamed(region, nameOf(ruleArn)), { busy: ids }));
