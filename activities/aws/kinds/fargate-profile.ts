import { type FargateProfile, paginateListFargateProfiles } from '@aws-sdk/client-eks';
import { present } from '../../../model/collections.js';
import { unlessGone } from '../../../model/refusal.js';
import { gather } from '../clients.js';
import { arnOf, called, type Kind } from '../kind.js';
import { type Aws, fewAtOnce } from '../session.js';
import { tagsFrom } from '../tags.js';
import { clusterArn, clusterNameIn, clustersIn, unlessBusy, untagEks } from './eks-cluster.js';

async function profilesOf({ eks }: Aws, clusterName: string): Promise<FargateProfile[]> {
  const pages = paginateListFargateProfiles({ client: eks, pageSize: 100 }, { clusterName });
  const names = (await unlessGone(gather(pages, (page) => page.fargateProfileNames))) ?? [];
  const described = await fewAtOnce().map(names, (fargateProfileName) =>
    unlessGone(eks.describeFargateProfile({ clusterName, fargateProfileName })),
  );
  return present(described.map((answer) => answer?.fargateProfile));
}

export const fargateProfile: Kind = {
  name: 'fargate-profile',
  singular: 'Fargate profile',
  plural: 'Fargate profiles',
  activity: 'collectFargateProfiles',
  role: 'workload',
  idPattern: arnOf('eks', 'fargateprofile/'),
  peripheral: true,
  uses: ['iam-role'],
  filters: { id: 'arn', naming: { kind: 'eks-cluster', filters: ['arn'] } },
  actions: { list: 'eks:ListFargateProfiles', remove: ['eks:DeleteFargateProfile'] },
  endangers: ['eks-cluster', 'iam-role'],

  async list(aws, query) {
    const profiles = await Promise.all((await clustersIn(aws, query)).map((cluster) => profilesOf(aws, cluster)));
    return profiles.flat().map(({ fargateProfileName: name, clusterName = '', subnets = [], ...profile }) => {
      const cluster = clusterArn(aws, clusterName);
      return {
        id: profile.fargateProfileArn,
        name,
        tags: tagsFrom(profile.tags),
        aliases: [called('EKS::FargateProfile', `${clusterName}|${name}`)],
        madeBy: cluster,
        neededBy: [cluster],
        holds: [cluster, ...subnets, profile.podExecutionRoleArn],
        leaving: profile.status === 'DELETING',
      };
    });
  },

  untag: untagEks,

  // EKS deletes one of a cluster's profiles at a time.
  remove: ({ eks }, { id, name: fargateProfileName }) =>
    unlessBusy(eks.deleteFargateProfile({ clusterName: clusterNameIn(id), fargateProfileName })),
};
