import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { parsePath, type Target, types } from './ids.js';
import { ArmError, STAND_IN_HEADER } from './protocol.js';

export interface AzureRequest {
  method: string;
  url: URL;
  path: string;
  route: keyof typeof ROUTES | 'resource';
  target: Target;
  action: string;
  subscriptionId?: string;
  token?: string;
  ifMatch?: string;
  standIn: boolean;
  body: any;
}

const ROUTES = {
  discovery: /^\/[^/]+\/v2\.0\/\.well-known\/openid-configuration$/,
  login: /^\/[^/]+\/oauth2\/v2\.0\/token$/,
  operation: /^\/subscriptions\/[^/]+(\/providers\/[^/]+\/locations\/[^/]+)?\/operation(s|results)\/[^/]+$/i,
  providers: /^\/subscriptions\/[^/]+\/providers(\/[^/]+)?$/i,
  tags: /\/providers\/Microsoft\.Resources\/tags\/default$/i,
  generic: /^\/subscriptions\/[^/]+(\/resourceGroups\/[^/]+)?\/resources$/i,
};

const ACTIONS: Record<string, string> = {
  discovery: 'login/discovery',
  login: 'login/token',
  operation: 'Microsoft.Resources/subscriptions/operationresults/read',
  providers: 'Microsoft.Resources/subscriptions/providers/read',
  tags: 'Microsoft.Resources/tags/write',
  generic: 'Microsoft.Resources/subscriptions/resources/read',
};

const VERBS: Record<string, string> = { GET: 'read', HEAD: 'read', PUT: 'write', PATCH: 'write', DELETE: 'delete' };

function parseJson(raw: string) {
  try {
    return JSON.parse(raw || '{}');
  } catch {
    throw new ArmError(400, 'InvalidRequestContent', 'The request content could not be deserialized.');
  }
}

export async function readRequest(message: IncomingMessage, origin: string): Promise<AzureRequest> {
  const { method = 'GET', headers } = message;
  const url = new URL(origin + message.url);
  // The SDKs double a slash where a scope or a parent's path is put in.
  const path = decodeURIComponent(url.pathname).replace(/\/+/g, '/').replace(/\/$/, '');
  const route = (Object.entries(ROUTES).find(([, pattern]) => pattern.test(path))?.[0] ?? 'resource') as 'resource';
  const target = parsePath(path);
  const type = target.type === types.group ? `${types.subscription}/resourceGroups` : target.type;
  const raw = await text(message);
  return {
    method,
    url,
    path,
    route,
    target,
    action: ACTIONS[route] ?? `${type}/${VERBS[method] ?? 'action'}`,
    subscriptionId: /^\/subscriptions\/([^/]+)/i.exec(path)?.[1]?.toLowerCase(),
    token: headers.authorization?.replace(/^Bearer /, ''),
    ifMatch: headers['if-match'],
    standIn: STAND_IN_HEADER in headers,
    body: ROUTES.login.test(path) ? Object.fromEntries(new URLSearchParams(raw)) : parseJson(raw),
  };
}
