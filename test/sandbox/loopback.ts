import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';

/** Takes a free port, and gives `127.0.0.1:port`. */
export async function listenOnLoopback(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
