import { expect, inject, onTestFinished, test } from 'vitest';
import * as aws from './sandbox/aws/index.js';

async function start(options: Partial<aws.AwsSandboxOptions> = {}) {
  const sandbox = await aws.startAwsSandbox({ motoUrl: inject('motoUrl'), pace: 0, ...options });
  onTestFinished(() => sandbox.stop());
  const { account } = sandbox;
  const key = account.issueKey();
  return { sandbox, account, key, user: aws.createClients(sandbox.url, sandbox.region, key) };
}

/** The error's name in the SDK, or 'ok'. */
const outcome = (call: Promise<unknown>) =>
  call.then(
    () => 'ok',
    (error) => error.name,
  );

test('each service answers, denies and refuses a key in its own words', async () => {
  const { sandbox, account, key, user } = await start();
  const [plain, json] = [
    ['AccessDenied', 'InvalidClientTokenId'],
    ['AccessDeniedException', 'UnrecognizedClientException'],
  ];
  const listings: [string, () => Promise<unknown>, string[]][] = [
    ['ec2:DescribeRegions', () => user.ec2.describeRegions({}), ['UnauthorizedOperation', 'AuthFailure']],
    ['eks:ListClusters', () => user.eks.listClusters({}), json],
    ['iam:GetAccountAuthorizationDetails', () => user.iam.getAccountAuthorizationDetails({}), plain],
    ['route53:ListHostedZones', () => user.route53.listHostedZones({}), plain],
    ['elasticfilesystem:DescribeFileSystems', () => user.efs.describeFileSystems({}), json],
    ['s3:ListAllMyBuckets', () => user.s3.listBuckets({ MaxBuckets: 5 }), ['AccessDenied', 'InvalidAccessKeyId']],
    ['logs:DescribeLogGroups', () => user.logs.describeLogGroups({}), json],
    ['sqs:ListQueues', () => user.sqs.listQueues({}), plain],
    ['events:ListRules', () => user.events.listRules({}), json],
    ['tag:GetResources', () => user.tagging.getResources({ ResourceTypeFilters: ['s3'] }), json],
    ['cloudformation:DescribeStacks', () => user.cloudformation.describeStacks({}), plain],
  ];
  const outcomes = () => Promise.all(listings.map(([, list]) => outcome(list())));
  for (const [, list] of listings) await list();
  expect(sandbox.calls).toMatchObject(listings.map(([action]) => ({ action, mutating: false })));

  account.deny('*', { region: 'us-west-2' });
  expect(new Set(await outcomes())).toEqual(new Set(['ok']));
  const elsewhere = aws.createClients(sandbox.url, 'us-west-2', key);
  await expect(elsewhere.ec2.describeTags({})).rejects.toThrow('service control policy');
  account.deny('*');
  expect(await outcomes()).toEqual(listings.map(([, , [denied]]) => denied));
  account.revokeKey(key.accessKeyId);
  expect(await outcomes()).toEqual(listings.map(([, , [, unknown]]) => unknown));
});
