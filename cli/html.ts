import { stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import type { DeletionDocument } from '../model/document.js';
import { messageOf, RequestError } from '../model/errors.js';

export async function writeHtml(document: DeletionDocument, path: string): Promise<void> {
  const refusal = (cause: string): RequestError => new RequestError(`--html: cannot write "${path}": ${cause}`);
  if (path === '' || path.endsWith('/')) throw refusal('it names no file');
  // The new file is renamed into place, which would replace a device or a pipe.
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile())
    throw refusal(existing.isDirectory() ? 'it is a folder' : 'it is not a regular file');

  // Only this flag needs the layout library.
  const [{ renderReport }, { default: writeFileAtomic }] = await Promise.all([
    import('../report/page.js'),
    import('write-file-atomic'),
  ]);
  await writeFileAtomic(path, renderReport(document)).catch((error: NodeJS.ErrnoException) => {
    // The error's own message names the temporary file.
    const cause = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? messageOf(error);
    throw refusal(error.code === 'ENOENT' ? 'its folder does not exist' : cause);
  });
}
