import { randomBytes, randomInt } from 'node:crypto';
import { type Api, AwsError, actionMatches, nest } from './protocol.js';
import type { AwsRequest } from './request.js';
import { type Item, pluck } from './xml.js';

export interface AccessKey {
  accessKeyId: string;
  secretAccessKey: string;
}

export interface Principal {
  accountId: string;
  arn: string;
  /** The test's own key. */
  admin?: boolean;
  /** The ARN of the role that it assumed. */
  role?: string;
  revoked?: boolean;
}

/** Who the keys belong to, and what each account forbids. */
export class Identities {
  readonly principals = new Map<string, Principal>();
  /** Patterns of denied actions, by account. */
  readonly denials = new Map<string, Set<string>>();

  addAccount(): string {
    const id = String(randomInt(10 ** 11, 10 ** 12));
    this.denials.set(id, new Set());
    return id;
  }

  issueKey(principal: Principal): AccessKey {
    const accessKeyId = (principal.role ? 'ASIA' : 'AKIA') + randomBytes(8).toString('hex').toUpperCase();
    this.principals.set(accessKeyId, principal);
    return { accessKeyId, secretAccessKey: randomBytes(30).toString('base64') };
  }

  /** The caller, if its key is good and it may do this. */
  authorize(api: Api, accessKeyId: string, action: string): Principal {
    const principal = this.principals.get(accessKeyId);
    if (!principal || principal.revoked) {
      throw api === 'ec2'
        ? new AwsError('AuthFailure', 'AWS was not able to validate the provided access credentials', 401)
        : new AwsError('InvalidClientTokenId', 'The security token included in the request is invalid.', 403);
    }
    if (!principal.admin && this.denies(principal.accountId, action)) throw denial(api, principal, action);
    return principal;
  }

  /** The result of an STS or IAM call that is about these keys, of which moto knows nothing. */
  answer(caller: Principal, { api, action, params }: AwsRequest): Item | undefined {
    switch (`${api}:${action}`) {
      case 'sts:GetCallerIdentity':
        return { Account: caller.accountId, Arn: caller.arn, UserId: `AIDA${caller.accountId}` };
      case 'sts:AssumeRole':
        return this.assumeRole(caller, nest(params));
      case 'iam:GetRole':
        return this.getRole(caller, nest(params));
      case 'iam:SimulatePrincipalPolicy':
        return this.simulate(caller, nest(params));
      default:
        return undefined;
    }
  }

  private denies(accountId: string, action: string): boolean {
    // No policy can deny GetCallerIdentity.
    if (action === 'sts:GetCallerIdentity') return false;
    return [...this.denials.get(accountId)!].some((pattern) => actionMatches(pattern, action));
  }

  private assumeRole(caller: Principal, { RoleArn, RoleSessionName, DurationSeconds = 3600 }: Item): Item {
    const [, accountId = '', name] = /^arn:aws:iam::(\d{12}):role\/(?:.*\/)?([^/]+)$/.exec(RoleArn) ?? [];
    if (!this.denials.has(accountId)) throw denial('sts', caller, 'sts:AssumeRole');
    const arn = `arn:aws:sts::${accountId}:assumed-role/${name}/${RoleSessionName}`;
    const key = this.issueKey({ accountId, arn, role: RoleArn });
    return {
      AssumedRoleUser: { Arn: arn, AssumedRoleId: `AROA${accountId}:${RoleSessionName}` },
      Credentials: {
        AccessKeyId: key.accessKeyId,
        SecretAccessKey: key.secretAccessKey,
        SessionToken: randomBytes(48).toString('base64'),
        Expiration: new Date(Date.now() + DurationSeconds * 1000).toISOString(),
      },
    };
  }

  private principalsOf(accountId: string): Principal[] {
    return [...this.principals.values()].filter((principal) => principal.accountId === accountId);
  }

  private getRole({ accountId }: Principal, { RoleName }: Item): Item | undefined {
    const Arn = this.principalsOf(accountId).find(({ role }) => role?.endsWith(`/${RoleName}`))?.role;
    if (!Arn) return undefined;
    const Path = Arn.slice(Arn.indexOf('/'), -RoleName.length);
    return { Role: { Arn, RoleName, Path, RoleId: `AROA${accountId}`, CreateDate: new Date(0).toISOString() } };
  }

  private simulate({ accountId }: Principal, input: Item): Item {
    const source = input.PolicySourceArn;
    // A session's ARN will not do: it must be the role's own, with its path.
    if (!source?.startsWith('arn:aws:iam::')) throw new AwsError('InvalidInput', `Invalid Entity Arn: ${source}`);
    if (!this.principalsOf(accountId).some(({ arn, role }) => source === (role ?? arn))) {
      throw new AwsError('NoSuchEntity', `The entity ${source} cannot be found.`, 404);
    }
    return {
      IsTruncated: false,
      EvaluationResults: pluck(input, 'ActionNames').map((action) => ({
        EvalActionName: action,
        EvalResourceName: '*',
        EvalDecision: this.denies(accountId, action) ? 'implicitDeny' : 'allowed',
      })),
    };
  }
}

function denial(api: Api, { arn }: Principal, action: string): AwsError {
  const message = `User: ${arn} is not authorized to perform: ${action} because no identity-based policy allows the ${action} action`;
  return api === 'ec2'
    ? new AwsError('UnauthorizedOperation', `You are not authorized to perform this operation. ${message}`, 403)
    : new AwsError('AccessDenied', message, 403);
}
