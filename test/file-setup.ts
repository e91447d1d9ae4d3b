import { afterAll, vi } from 'vitest';

// The next file runs in this same process.
afterAll(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});
