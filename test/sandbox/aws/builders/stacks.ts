import type { Account } from '../account.js';
import { adopt, type StackSpec, setStatus, stackAt } from '../services/cloudformation.js';

export type { StackSpec };

/** Adopts what was built already. Returns the stack's ARN. */
export const stack = (account: Account, spec: StackSpec) => account.change((region) => adopt(region, spec));

/** Every status that a stack has had, the present one last. A deleted stack is found only by its ARN. */
export const stackStatuses = (account: Account, arn: string) =>
  account.read((region) => [...stackAt(region, arn).statuses]);

/** Such as UPDATE_IN_PROGRESS, or the DELETE_FAILED of someone's earlier attempt. */
export const setStackStatus = (account: Account, arn: string, status: string, reason?: string) =>
  account.change((region) => setStatus(stackAt(region, arn), status, reason));
