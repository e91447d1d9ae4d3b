import { randomUUID } from 'node:crypto';
import type { Account } from '../account.js';
import { type Tagged, tagList, uniqueName } from './tags.js';

interface TenantOptions extends Tagged {
  subnetId: string;
  groupIds?: string[];
  name?: string;
}

/** The tags go on the RDS instance. As in AWS, its interface has none. */
export async function database(account: Account, options: TenantOptions) {
  const { rds } = account.clients;
  const { subnetId, groupIds = [], name = uniqueName('db-'), tags } = options;
  await rds.createDBSubnetGroup({ DBSubnetGroupName: name, DBSubnetGroupDescription: name, SubnetIds: [subnetId] });
  await rds.createDBInstance({
    DBInstanceIdentifier: name,
    DBInstanceClass: 'db.t3.micro',
    Engine: 'postgres',
    AllocatedStorage: 20,
    MasterUsername: 'postgres',
    MasterUserPassword: randomUUID(),
    BackupRetentionPeriod: 0,
    DBSubnetGroupName: name,
    VpcSecurityGroupIds: options.groupIds,
    Tags: tagList(tags),
  });
  const eni = await account.addManagedInterface(subnetId, {
    description: 'RDSNetworkInterface',
    interfaceType: 'interface',
    requesterId: 'amazon-rds',
    groupIds,
  });
  const leave = async () => {
    await rds.deleteDBInstance({ DBInstanceIdentifier: name, SkipFinalSnapshot: true });
    await rds.deleteDBSubnetGroup({ DBSubnetGroupName: name });
    await eni.remove();
  };
  return { name, interfaceId: eni.id, leave };
}

export async function lambdaInterface(account: Account, options: TenantOptions) {
  const { subnetId, groupIds = [], name = uniqueName('function-'), tags } = options;
  const eni = await account.addManagedInterface(subnetId, {
    description: `AWS Lambda VPC ENI-${name}`,
    interfaceType: 'lambda',
    requesterId: `AROA${account.id}:${name}`,
    groupIds,
  });
  const Tags = tagList(tags);
  if (Tags) await account.clients.ec2.createTags({ Resources: [eni.id], Tags });
  return { name, interfaceId: eni.id, leave: eni.remove };
}
