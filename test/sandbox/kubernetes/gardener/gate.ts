import { connect, createServer, type Socket } from 'node:net';
import { listenOnLoopback } from '../../loopback.js';

/** A second address for an API server, which drops connections unless `isOpen`: as a hibernated shoot's does. */
export async function startGate(url: string, isOpen: () => Promise<boolean>) {
  const { hostname, port } = new URL(url);
  const sockets = new Set<Socket>();
  const server = createServer(async (socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
    if (!(await isOpen().catch(() => false)) || socket.destroyed) return void socket.destroy();
    const upstream = connect(Number(port), hostname).on('error', () => socket.destroy());
    socket.on('close', () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
  });
  const address = await listenOnLoopback(server);
  return {
    url: `https://${address}`,
    async stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
