/** Bad usage or a bad request. Nothing was started. */
export class RequestError extends Error {
  override name = 'RequestError';
}

/** No deletion goes by that name. */
export class NoSuchDeletionError extends Error {
  override name = 'NoSuchDeletionError';
}

/** The deletion exists, but no worker is there to answer for it. */
export class InterruptedError extends Error {
  override name = 'InterruptedError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}
