import type { Account } from '../../aws/index.js';

export const filter = (Name: string, ...Values: string[]) => ({ Filters: [{ Name, Values }] });

export const codeOf = (error: any): string => error.Code ?? error.Error?.Code ?? error.name;

/** For `.catch()`: someone else may have deleted the resource first. */
export function unlessGone(error: unknown): undefined {
  if (!/NotFound|NotAttached|NoSuch/.test(codeOf(error))) throw error;
  return undefined;
}

/** Asks for their termination, and tells whether it is complete. */
export async function terminated({ clients: { ec2 } }: Account, instanceIds: string[]): Promise<boolean> {
  const { Reservations = [] } = await ec2.describeInstances(filter('instance-id', ...instanceIds));
  const live = Reservations.flatMap(({ Instances = [] }) => Instances).filter((i) => i.State?.Name !== 'terminated');
  const InstanceIds = live.filter((i) => i.State?.Name !== 'shutting-down').map((i) => i.InstanceId!);
  if (InstanceIds.length) await ec2.terminateInstances({ InstanceIds });
  return live.length === 0;
}
