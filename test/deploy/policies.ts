import { readFileSync } from 'node:fs';
import type { AwsSandbox } from '../sandbox/aws/sandbox.js';
import { actionMatches } from '../sandbox/azure/protocol.js';
import type { AzureSandbox } from '../sandbox/azure/sandbox.js';
import { inCheckout } from './tools.js';

type Purpose = 'plan' | 'delete';

export const readPolicy = (cloud: 'aws' | 'azure', purpose: Purpose) =>
  JSON.parse(readFileSync(inCheckout(`deploy/policies/${cloud}-${purpose}.json`), 'utf8'));

export const awsActions = (purpose: Purpose): string[] =>
  readPolicy('aws', purpose).Statement.flatMap(({ Action }) => Action);

export const azureActions = (purpose: Purpose): string[] => readPolicy('azure', purpose).Actions;

/**
 * Refuses decom every action that the policies leave out, or that is `withheld`. Conditions are not evaluated.
 * Gives the refused actions, as they come.
 */
export function enforceAws(sandbox: AwsSandbox, purposes: Purpose[], withheld: string[] = []): string[] {
  const allowed = ['sts:GetCallerIdentity', ...purposes.flatMap(awsActions)];
  const refused: string[] = [];
  sandbox.before('*', ({ action }) => {
    if (allowed.includes(action) && !withheld.includes(action)) return undefined;
    refused.push(action);
    const code = action.startsWith('ec2:') ? 'UnauthorizedOperation' : 'AccessDenied';
    return { code, status: 403, message: `not authorized to perform: ${action}` };
  });
  return refused;
}

export function enforceAzure(sandbox: AzureSandbox, purposes: Purpose[], withheld: string[] = []): string[] {
  const allowed = ['login/*', ...purposes.flatMap(azureActions)];
  const refused: string[] = [];
  sandbox.before('*', ({ action }) => {
    const covers = (pattern: string) => actionMatches(pattern, action);
    if (allowed.some(covers) && !withheld.some(covers)) return undefined;
    refused.push(action);
    const message = `The client does not have authorization to perform action '${action}'`;
    return { code: 'AuthorizationFailed', status: 403, message };
  });
  return refused;
}
