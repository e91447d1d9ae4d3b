import type { Outcome } from './outcome.js';

export interface ScanFlags {
  region?: string[];
  subscription?: string[];
  profile?: string;
  roleArn?: string;
  skipService?: string[];
}

export async function scan(_flags: ScanFlags): Promise<Outcome> {
  throw new Error('scan is not built yet');
}
