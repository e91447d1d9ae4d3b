import { type Browser, chromium } from 'playwright-core';
import which from 'which';

/** Without these, Chromium calls home at each start. */
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

/** Headless, with an empty profile, and able to reach loopback only. */
export async function startBrowser(): Promise<Browser> {
  const named = process.env.CHROMIUM;
  const executablePath = await which(named || 'chromium', { nothrow: true });
  if (!executablePath) {
    const cause = named ? `CHROMIUM is ${named}, which is not a program` : 'chromium is not on PATH';
    throw new Error(`${cause}. Install Chromium (apt-get install chromium), or set CHROMIUM to its path or Chrome's.`);
  }
  return chromium.launch({ executablePath, args: OFFLINE });
}
