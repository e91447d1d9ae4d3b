import type { DeletionDocument } from '../model/document.js';

export async function writeHtml(_document: DeletionDocument, _path: string): Promise<void> {
  throw new Error('--html is not built yet');
}
