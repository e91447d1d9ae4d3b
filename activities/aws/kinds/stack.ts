import { paginateDescribeStacks, paginateListImports, type Stack } from '@aws-sdk/client-cloudformation';
import { present, unique } from '../../../model/collections.js';
import { unlessGone } from '../../../model/refusal.js';
import { gather } from '../clients.js';
import { arnOf, called, type Found, GOING, type Kind } from '../kind.js';
import { type Aws, fewAtOnce } from '../session.js';
import { membersOf } from '../stack-members.js';
import { marksOf } from '../tags.js';

async function importersOf({ cloudFormation: client }: Aws, { Outputs = [] }: Stack): Promise<string[]> {
  const importers = await fewAtOnce().map(present(Outputs.map(({ ExportName }) => ExportName)), (ExportName) =>
    unlessGone(gather(paginateListImports({ client }, { ExportName }), (page) => page.Imports)),
  );
  return unique(present(importers.flat())).map((name) => called('CloudFormation::Stack', name));
}

async function toFound(aws: Aws, stack: Stack, wanted: boolean): Promise<Found> {
  const { StackId: id, StackName: name, StackStatus: status, Tags: tags = [] } = stack;
  const leaving = status === 'DELETE_IN_PROGRESS';
  const matters = wanted || marksOf(tags, aws.tagNames).owned;
  return {
    id,
    name,
    tags,
    aliases: [called('CloudFormation::Stack', name)],
    bundle: true,
    partOf: stack.ParentId,
    namedAlike: aws.tagNames.some((cluster) => name === `Karpenter-${cluster}`),
    ...(matters && (await membersOf(aws, id))),
    heldBy: matters && !leaving ? await importersOf(aws, stack) : [],
    leaving,
    updating: /(?<!REVIEW|DELETE)_IN_PROGRESS$/.test(status ?? ''),
    failure: status === 'DELETE_FAILED' ? `its deletion failed: ${stack.StackStatusReason}` : undefined,
  };
}

export const stack: Kind = {
  name: 'stack',
  singular: 'CloudFormation stack',
  plural: 'CloudFormation stacks',
  activity: 'collectStacks',
  role: 'accessory',
  idPattern: arnOf('cloudformation', 'stack/'),
  peripheral: true,
  leavesTag: 'aws:cloudformation:stack-name',
  actions: { list: 'cloudformation:DescribeStacks', remove: ['cloudformation:DeleteStack'] },
  endangers: [],

  async list(aws, { only, wanted }) {
    const all = await gather(paginateDescribeStacks({ client: aws.cloudFormation }, {}), (page) => page.Stacks);
    const stacks = all.filter(
      ({ StackId = '', StackStatus }) => StackStatus !== 'DELETE_COMPLETE' && (only?.has(StackId) ?? true),
    );
    return fewAtOnce().map(stacks, (found) =>
      toFound(
        aws,
        found,
        [found.StackId, found.RootId].some((id) => id && wanted?.has(id)),
      ),
    );
  },

  // The listing of all stacks leaves this out.
  async inspect({ cloudFormation }, { id, protection }) {
    const { Stacks = [] } = await cloudFormation.describeStacks({ StackName: id });
    return Stacks[0]?.EnableTerminationProtection
      ? { protection: present(['termination protection', protection]).join(' and ') }
      : {};
  },

  async remove({ cloudFormation }, { id: StackName }, { liftProtection }) {
    if (liftProtection)
      await cloudFormation.updateTerminationProtection({ StackName, EnableTerminationProtection: false });
    await cloudFormation.deleteStack({ StackName });
    return GOING;
  },
};
