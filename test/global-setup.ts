import { startMoto } from './sandbox/aws/moto.js';
import { startTemporal } from './sandbox/temporal.js';

declare module 'vitest' {
  export interface ProvidedContext {
    motoUrl: string;
    temporalAddress: string;
  }
}

export default async function setup(project) {
  const [moto, temporal] = await Promise.all([startMoto(), startTemporal()]);
  project.provide('motoUrl', moto.url);
  project.provide('temporalAddress', temporal.address);
  return () => Promise.all([moto.stop(), temporal.stop()]);
}
