import getPort from 'get-port';
import { startProgram, toolPath } from '../programs.js';

export interface Moto {
  url: string;
  stop(): Promise<void>;
}

/** One moto serves any number of sandboxes, in any process: their accounts keep them apart. */
export async function startMoto(): Promise<Moto> {
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const { stop } = await startProgram(toolPath('moto_server'), ['--host', '127.0.0.1', '--port', `${port}`], {
    // Each new account would otherwise load a catalogue of images, each with a snapshot.
    env: { MOTO_EC2_LOAD_DEFAULT_AMIS: 'false', MOTO_DISABLE_GLOBAL_CORS: 'true' },
    ready: async () => (await fetch(`${url}/moto-api/`)).ok,
  });
  return { url, stop };
}
