import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { Client, Connection } from '@temporalio/client';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { smallCluster } from '../sandbox/aws/index.js';
import { forward } from '../sandbox/grpc.js';
import { openWorld, unique } from '../world.js';
import { startReceiver, startService } from './harness.js';

const PERMISSION_DENIED = 7;
const UNAVAILABLE = 14;

/** In front of the real server. Like a hosted one, it keeps its operator service to itself. */
async function startGateway() {
  const gateway = { mode: 'absent' as 'absent' | 'silent' | 'up', address: '' };
  const upstream = connect(`http://${inject('temporalAddress')}`).on('error', () => undefined);
  const server = createServer().on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (gateway.mode === 'silent') return;
    const refusal =
      gateway.mode === 'absent' ? UNAVAILABLE : headers[':path']!.includes('OperatorService') && PERMISSION_DENIED;
    if (refusal) {
      stream.respond(
        { ':status': 200, 'content-type': 'application/grpc', 'grpc-status': refusal },
        { endStream: true },
      );
      return;
    }
    forward(stream, headers, upstream);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    upstream.destroy();
    server.close();
  });
  gateway.address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return gateway;
}

test('a server that is away, has no search attributes and falls silent, and a webhook that hangs', async () => {
  const connection = await Connection.connect({ address: inject('temporalAddress') });
  onTestFinished(() => connection.close());
  const namespace = unique('hosted');
  await connection.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 as any },
  });
  const [world, gateway, hook] = await Promise.all([openWorld(), startGateway(), startReceiver(() => undefined)]);
  const env = { TEMPORAL_ADDRESS: gateway.address, TEMPORAL_NAMESPACE: namespace, DECOM_WEBHOOK_URL: hook.url };
  const api = await startService(world.shell, ['serve'], env);
  const statuses = () =>
    Promise.all(['/healthz', '/readyz', '/v1/deletions'].map(async (path) => (await api.get(path)).status));
  const [whileAway] = await Promise.all([statuses(), smallCluster(world.account, world.name)]);
  expect(whileAway).toEqual([200, 503, 503]);

  gateway.mode = 'up';
  await api.ready();
  const { id } = (await api.post('/v1/deletions', world.request)).body;
  await expect.poll(() => api.stateOf(id)).toBe('deleted');
  expect(await world.leftovers()).toEqual([]);
  await expect.poll(() => hook.calls[0]).toMatchObject({ event: 'ended', state: 'deleted' });
  const execution = await new Client({ connection, namespace }).workflow.getHandle(id).describe();
  expect(execution.status.name).toBe('RUNNING');
  expect(JSON.stringify(execution.searchAttributes)).not.toContain('Decom');

  // The run that has ended still waits for the webhook, and must not keep its id from the next.
  await smallCluster(world.account, world.name);
  expect((await api.post('/v1/deletions', world.request)).status).toBe(202);
  await expect.poll(() => api.stateOf(id)).toBe('deleted');
  expect(await world.leftovers()).toEqual([]);

  gateway.mode = 'silent';
  const [whileSilent, metrics] = await Promise.all([statuses(), api.metrics()]);
  expect(whileSilent).toEqual([200, 503, 503]);
  expect(metrics.decom_temporal_up).toBe(0);
  expect(metrics['decom_deletions{state="deleted"}']).toBeUndefined();
  gateway.mode = 'up';
  expect(await statuses()).toEqual([200, 200, 200]);
});

test('serve does not start without a token of its own', async () => {
  const { readTokens } = await import('../../dist/http/tokens.js');
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('DECOM_API_READ_TOKEN', 'same');
  vi.stubEnv('DECOM_API_TOKEN', ' \n');
  expect(readTokens).toThrow('DECOM_API_TOKEN: is required');
  vi.stubEnv('DECOM_API_TOKEN', 'same\n');
  expect(readTokens).toThrow('must differ');
});
