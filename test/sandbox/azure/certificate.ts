import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { lock } from 'proper-lockfile';
import writeFileAtomic from 'write-file-atomic';

const FOLDER = fileURLToPath(new URL('../../../node_modules/.cache/decom', import.meta.url));
const [CERTIFICATE, KEY] = [join(FOLDER, 'azure-sandbox.crt'), join(FOLDER, 'azure-sandbox.key')];
const TEN_YEARS = 10 * 365 * 24 * 3600_000;

async function writeCertificate(): Promise<void> {
  const { generate } = await import('selfsigned');
  const pems = await generate([{ name: 'commonName', value: 'decom Azure sandbox' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notAfterDate: new Date(Date.now() + TEN_YEARS),
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  });
  await writeFileAtomic(KEY, pems.private, { mode: 0o600 });
  await writeFileAtomic(CERTIFICATE, pems.cert);
}

/** The path for NODE_EXTRA_CA_CERTS, which Node.js reads only when a process starts. */
export async function ensureCertificate(): Promise<string> {
  await mkdir(FOLDER, { recursive: true });
  const unlock = await lock(FOLDER, { retries: { retries: 100, minTimeout: 20, maxTimeout: 200 } });
  try {
    await readFile(CERTIFICATE).catch(writeCertificate);
  } finally {
    await unlock();
  }
  return CERTIFICATE;
}

export async function loadCertificate() {
  const path = await ensureCertificate();
  return { path, cert: await readFile(path, 'utf8'), key: await readFile(KEY, 'utf8') };
}
