export const REFUSAL_CAUSES = [
  'gone',
  'held',
  'throttled',
  'unavailable',
  'credentials',
  'wrong-account',
  /** The request contradicts what is there, and no retry can mend that. */
  'bad-request',
  'permission',
  'needs-person',
] as const;

export type RefusalCause = (typeof REFUSAL_CAUSES)[number];

/** An error from the outside world, classified once at the edge. */
export interface Refusal {
  cause: RefusalCause;
  message: string;
  /** What a person can do about it, where the edge knows. */
  remedy?: string;
}

export class RefusalError extends Error {
  override name = 'RefusalError';

  constructor(readonly refusal: Refusal) {
    super(refusal.message);
  }
}

export function isAboutCredentials({ cause }: Refusal): boolean {
  return cause === 'credentials' || cause === 'wrong-account';
}

export function needsPerson({ cause }: Refusal): boolean {
  return cause === 'permission' || cause === 'needs-person';
}

export function passesWithTime({ cause }: Refusal): boolean {
  return cause === 'throttled' || cause === 'unavailable';
}

export function isRefusal(error: unknown, ...causes: RefusalCause[]): error is RefusalError {
  return error instanceof RefusalError && causes.includes(error.refusal.cause);
}

/** For a call whose object being gone is no failure. */
export async function unlessGone<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isRefusal(error, 'gone')) return undefined;
    throw error;
  }
}
