import { once } from 'node:events';
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { buffer, text } from 'node:stream/consumers';
import { loadCertificate } from '../sandbox/azure/certificate.js';
import { listenOnLoopback } from '../sandbox/loopback.js';
import type { Call, Faults } from './faults.js';

export const LISTING_LAG_MS = 3000;

interface Reply {
  status: number;
  headers: OutgoingHttpHeaders;
  body: string;
}

/** A body that Azure's clients, its login clients and Kubernetes's can all read. */
function refusal(status: number, code: string, isLogin: boolean): Reply {
  const message = 'Try again later.';
  const body = isLogin
    ? { error: 'temporarily_unavailable', error_description: message }
    : { kind: 'Status', reason: code, message, error: { code, message } };
  return { status, headers: { 'content-type': 'application/json', 'retry-after': '1' }, body: JSON.stringify(body) };
}

/** Stands between decom and Azure or an API server, both on loopback. The controllers and the census go round it. */
export async function startProxy(
  to: Call['to'],
  upstream: { url: string; ca?: string },
  faults: Pick<Faults, 'meet' | 'hit' | 'listingsLag'>,
) {
  const { cert, key } = await loadCertificate();
  const agent = new Agent({ ca: upstream.ca ?? cert, keepAlive: true });
  const server = createServer({ cert, key, keepAliveTimeout: 0 });
  const url = `https://${await listenOnLoopback(server)}`;
  const listings = new Map<string, { reply: Reply; outdatedAt?: number }>();

  async function forward({ method, url: path, headers }: IncomingMessage, body: Buffer): Promise<Reply> {
    const { host, connection, 'accept-encoding': encoding, ...passed } = headers;
    const outgoing = request(upstream.url + path, { method, headers: passed, agent }).end(body);
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
    const { 'content-length': length, connection: kept, 'keep-alive': timeout, ...returned } = answer.headers;
    const reply = { status: answer.statusCode, headers: returned, body: await text(answer) };
    // Links to next pages and to operations must lead back here.
    return JSON.parse(JSON.stringify(reply).replaceAll(upstream.url, url));
  }

  /** A listing that has changed goes on showing what it last showed, for a while. */
  function lagging(path: string, reply: Reply): Reply {
    if (to !== 'cloud' || !reply.body.startsWith('{"value":')) return reply;
    const last = listings.get(path);
    if (faults.listingsLag && last && last.reply.body !== reply.body) {
      last.outdatedAt ??= Date.now();
      if (Date.now() - last.outdatedAt < LISTING_LAG_MS) {
        faults.hit('stale-listings');
        return last.reply;
      }
    }
    listings.set(path, { reply });
    return reply;
  }

  async function answer(message: IncomingMessage): Promise<Reply | undefined> {
    const [{ method, url: path = '' }, body] = [message, await buffer(message)];
    const isLogin = /\/v2\.0\//.test(path);
    const changes = method !== 'GET' && method !== 'POST' && !body.includes('"dryRun"');
    const mishap = await faults.meet({ to, what: `${method} ${path.split('?')[0]}`, changes });
    if (mishap === 'cut') return undefined;
    if (mishap === 'throttle') return refusal(429, 'TooManyRequests', isLogin);
    if (mishap === 'fail') return refusal(503, 'ServiceUnavailable', isLogin);
    const reply = lagging(path, await forward(message, body));
    return mishap === 'lose-reply' ? undefined : reply;
  }

  server.on('request', async (message, response) => {
    // It fails when the caller is killed in the middle of its request.
    const reply = await answer(message).catch(() => undefined);
    if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    else response.destroy();
  });

  return {
    url,
    ca: cert,
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
