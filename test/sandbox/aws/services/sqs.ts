import type { Region } from '../region.js';
import { arnOf, fail, pageOf, perRegion, type Service } from './service.js';
import { index } from './tagging.js';
import { type Tags, untag } from './tags.js';

const queuesOf = perRegion(() => new Map<string, { name: string; arn: string; tags: Tags }>());

// The SDK sends its request to the host in a queue's URL, so that must be the sandbox's.
const urlOf = (region: Region, name: string) => `${region.cloud.settings.url}/${region.accountId}/${name}`;

export const queueAt = (region: Region, url: string) =>
  queuesOf(region).get(url.split('/').at(-1)!) ??
  fail('AWS.SimpleQueueService.NonExistentQueue', 'The specified queue does not exist.');

export const sqs: Service = {
  census: (region) => [...queuesOf(region).values()].map((queue) => [queue.arn, queue]),
  actions: {
    CreateQueue({ region, input: { QueueName: name, tags = {} } }) {
      if (!/^[\w-]{1,80}(\.fifo)?$/.test(name)) {
        fail(
          'InvalidParameterValue',
          'Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length',
        );
      }
      if (!queuesOf(region).has(name)) {
        const arn = arnOf(region, 'sqs', name);
        queuesOf(region).set(name, { name, arn, tags });
        index(region, 'sqs:queue', arn, tags);
      }
      return { QueueUrl: urlOf(region, name) };
    },

    /** Without MaxResults it gives the first thousand, and no token. */
    ListQueues({ region, input: { QueueNamePrefix = '', MaxResults, NextToken }, quirks }) {
      const names = [...queuesOf(region).keys()].filter((name) => name.startsWith(QueueNamePrefix));
      const request = { token: NextToken, size: MaxResults, max: 1000, invalid: 'InvalidParameterValue' };
      const { page, next } = pageOf(names, String, request, MaxResults ? quirks : {});
      return {
        QueueUrls: page.length ? page.map((name) => urlOf(region, name)) : undefined,
        NextToken: MaxResults && next,
      };
    },

    ListQueueTags({ region, input }) {
      const { tags } = queueAt(region, input.QueueUrl);
      return Object.keys(tags).length ? { Tags: tags } : {};
    },

    GetQueueUrl: ({ region, input }) => ({ QueueUrl: urlOf(region, queueAt(region, input.QueueName).name) }),
    GetQueueAttributes: ({ region, input }) => ({ Attributes: { QueueArn: queueAt(region, input.QueueUrl).arn } }),
    TagQueue: ({ region, input }) => void Object.assign(queueAt(region, input.QueueUrl).tags, input.Tags),
    UntagQueue: ({ region, input }) =>
      untag(queueAt(region, input.QueueUrl).tags, input.TagKeys, 'InvalidParameterValue'),
    DeleteQueue: ({ region, input }) => void queuesOf(region).delete(queueAt(region, input.QueueUrl).name),
  },
};
