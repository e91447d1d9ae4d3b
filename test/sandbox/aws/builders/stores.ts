import type { Account } from '../account.js';
import { efs } from '../services/efs.js';
import { logs } from '../services/logs.js';
import { bucketNamed, s3 } from '../services/s3.js';
import { direct } from './direct.js';
import { type Tagged, tagList, uniqueName } from './tags.js';

interface BucketOptions extends Tagged {
  name?: string;
  keys?: string[];
  /** Each key then has two versions, and the first key a delete marker too. */
  versioned?: boolean;
}

/** Returns its ARN. */
export async function bucket(account: Account, options: BucketOptions = {}) {
  const { name: Bucket = uniqueName('bucket-'), keys = [], versioned, tags } = options;
  const call = (action: string, input: object = {}) => direct(account, s3, action, { Bucket, ...input });
  await call('CreateBucket');
  await account.change((region) => Object.assign(bucketNamed(region, Bucket).tags, tags));
  if (versioned) await call('PutBucketVersioning', { Status: 'Enabled' });
  for (const Key of versioned ? [...keys, ...keys] : keys) await call('PutObject', { Key, body: Key });
  if (versioned && keys.length) await call('DeleteObjects', { Object: { Key: keys[0] } });
  return `arn:aws:s3:::${Bucket}`;
}

/** Puts these keys, and no others, under a legal hold: DeleteObjects reports them as errors. */
export const lockObjects = (account: Account, bucketArn: string, keys: string[]) =>
  account.change((region) => void Object.assign(bucketNamed(region, bucketArn.split(':').at(-1)!), { locked: keys }));

/** Returns its ARN, without the `:*`. */
export async function logGroup(
  account: Account,
  { name = uniqueName('/logs/'), tags }: Tagged & { name?: string } = {},
) {
  await direct(account, logs, 'CreateLogGroup', { logGroupName: name, tags });
  return `arn:aws:logs:${account.region}:${account.id}:log-group:${name}`;
}

/** With a mount target in each subnet. */
export async function fileSystem(
  account: Account,
  options: Tagged & { subnetIds?: string[]; groupIds?: string[] } = {},
) {
  const { subnetIds = [], groupIds, tags } = options;
  const { FileSystemId } = await direct(account, efs, 'CreateFileSystem', {
    CreationToken: uniqueName(''),
    Tags: tagList(tags),
  });
  const mountTargetIds: string[] = [];
  for (const SubnetId of subnetIds) {
    const target = await direct(account, efs, 'CreateMountTarget', {
      FileSystemId,
      SubnetId,
      SecurityGroups: groupIds,
    });
    mountTargetIds.push(target.MountTargetId);
  }
  return { fileSystemId: FileSystemId as string, mountTargetIds };
}
