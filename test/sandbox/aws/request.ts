import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Api, AwsError, apiOf, type Params } from './protocol.js';

export interface AwsRequest {
  accessKeyId: string;
  region: string;
  api: Api;
  action: string;
  params: Params;
  /** Route 53 is REST, and has no rules of its own. */
  rest?: { method: string; path: string; body: string };
}

const ROUTE53_ACTIONS: [RegExp, string][] = [
  [/^GET hostedzone$/, 'ListHostedZones'],
  [/^GET hostedzonesbyname$/, 'ListHostedZonesByName'],
  [/^GET hostedzonesbyvpc$/, 'ListHostedZonesByVPC'],
  [/^POST hostedzone$/, 'CreateHostedZone'],
  [/^GET hostedzone\/[^/]+$/, 'GetHostedZone'],
  [/^DELETE hostedzone\/[^/]+$/, 'DeleteHostedZone'],
  [/^GET .*\/rrset$/, 'ListResourceRecordSets'],
  [/^POST .*\/rrset$/, 'ChangeResourceRecordSets'],
  [/^POST .*\/associatevpc$/, 'AssociateVPCWithHostedZone'],
  [/^POST .*\/disassociatevpc$/, 'DisassociateVPCFromHostedZone'],
  [/^GET change\//, 'GetChange'],
  [/^GET tags\//, 'ListTagsForResource'],
  [/^POST tags\/[^/]+$/, 'ListTagsForResources'],
  [/^POST tags\//, 'ChangeTagsForResource'],
];

export async function readRequest(message: IncomingMessage): Promise<AwsRequest> {
  const body = await text(message);
  const scope = /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\//.exec(message.headers.authorization ?? '');
  if (!scope) throw new AwsError('MissingAuthenticationToken', 'Request is missing Authentication Token', 403);
  const [accessKeyId, region, service] = scope.slice(1) as [string, string, string];

  if (service !== 'route53') {
    const { Action = '', Version, ...params } = Object.fromEntries(new URLSearchParams(body));
    return { accessKeyId, region, api: apiOf(service, Version), action: Action, params };
  }

  const { method = 'GET', url: path = '/' } = message;
  const { pathname, searchParams } = new URL(path, 'http://127.0.0.1');
  const route = `${method} ${pathname.replace(/^\/[\d-]+\/|\/$/g, '')}`;
  const action = ROUTE53_ACTIONS.find(([pattern]) => pattern.test(route))?.[1];
  if (!action) throw new AwsError('InvalidAction', `The sandbox does not serve Route 53's '${route}'`);
  const params = { ...Object.fromEntries(searchParams), path: pathname, body };
  return { accessKeyId, region, api: 'route53', action, params, rest: { method, path, body } };
}
