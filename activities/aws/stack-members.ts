import { paginateListStackResources } from '@aws-sdk/client-cloudformation';
import { unique } from '../../model/collections.js';
import { unlessGone } from '../../model/refusal.js';
import { abridge } from '../../model/text.js';
import { gather } from './clients.js';
import { called, type Found } from './kind.js';
import type { Aws } from './session.js';

/** The types that are kinds of decom's, by service. */
const JUDGED: Record<string, RegExp> = {
  autoscaling: /^AutoScaling::AutoScalingGroup$/,
  cloudformation: /^CloudFormation::Stack$/,
  ec2: /^EC2::(VPC(Endpoint(Service)?|PeeringConnection)?|Subnet|RouteTable|Network(Acl|Interface)|SecurityGroup|(Nat|VPN|(EgressOnly)?Internet)Gateway|VPNConnection|TransitGateway(Vpc)?Attachment|EIP|DHCPOptions|Instance|LaunchTemplate|KeyPair|FlowLog)$/,
  eks: /^EKS::(Cluster|Nodegroup|FargateProfile)$/,
  elasticfilesystem: /^EFS::(FileSystem|MountTarget)$/,
  elasticloadbalancing: /^ElasticLoadBalancing(V2)?::(LoadBalancer|TargetGroup)$/,
  events: /^Events::Rule$/,
  iam: /^IAM::(Role|ManagedPolicy|InstanceProfile|OIDCProvider)$/,
  logs: /^Logs::LogGroup$/,
  route53: /^Route53::HostedZone$/,
  s3: /^S3::Bucket$/,
  sqs: /^SQS::Queue$/,
};

/** Mere settings of other resources. A type that is neither these nor judged may hold data that decom cannot see. */
const SETTINGS = [
  /^EC2::(\w+Association|\w+CidrBlock|VPCGatewayAttachment|SecurityGroup(In|E)gress|Route|NetworkAclEntry|PlacementGroup)$/,
  /^AutoScaling::(LaunchConfiguration|LifecycleHook|ScalingPolicy|ScheduledAction|WarmPool)$/,
  /^EKS::(AccessEntry|Addon|IdentityProviderConfig|PodIdentityAssociation)$/,
  /^(IAM::(Role)?Policy|S3::BucketPolicy|SQS::QueuePolicy|ElasticLoadBalancingV2::Listener\w*)$/,
];

/** Any other physical id is a name, which a resource of another kind could have too. */
const UNIQUE_ID = /^arn:|^[a-z-]+-[0-9a-f]{8,}$/;

export async function membersOf(aws: Aws, StackName: string | undefined): Promise<Pick<Found, 'parts' | 'protection'>> {
  const pages = paginateListStackResources({ client: aws.cloudFormation }, { StackName });
  const members = ((await unlessGone(gather(pages, (page) => page.StackResourceSummaries))) ?? [])
    .filter(({ ResourceStatus = '' }) => !/^DELETE_(COMPLETE|SKIPPED)$/.test(ResourceStatus))
    .map(({ ResourceType = '', PhysicalResourceId: id = '' }) => ({ type: ResourceType.replace(/^AWS::/, ''), id }))
    .filter(({ type }) => !SETTINGS.some((types) => types.test(type)));
  const isJudged = (type: string): boolean =>
    Object.entries(JUDGED).some(([service, types]) => types.test(type) && !aws.skippedServices.includes(service));
  const unseen = unique(members.map(({ type }) => type)).filter((type) => !isJudged(type));
  return {
    parts: members
      .filter(({ type }) => isJudged(type))
      .flatMap(({ type, id }) => [called(type, id), UNIQUE_ID.test(id) ? id : undefined]),
    protection: unseen.length > 0 ? `members that decom does not look at (${abridge(unseen, 5)})` : undefined,
  };
}
