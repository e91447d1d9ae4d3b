import type { Call } from './calls.js';
import { ArmError } from './protocol.js';

/** A timer may fire a little before its time. */
const TOLERANCE_MS = 20;

const keyOf = ({ clientId, method, path }: Call) => `${clientId} ${method} ${path}`.toLowerCase();

/** Remembers each 429, and refuses a retry that does not wait for it. */
export class Throttling {
  private readonly until = new Map<string, number>();

  note(call: Call, { status, extra }: ArmError): void {
    if (status === 429 && !call.tooEarly) this.until.set(keyOf(call), Date.now() + (extra.retryAfter ?? 0) * 1000);
  }

  check(call: Call): void {
    const left = (this.until.get(keyOf(call)) ?? 0) - call.at;
    if (left <= TOLERANCE_MS) return;
    call.tooEarly = true;
    throw new ArmError(429, 'TooManyRequests', 'The request is being throttled.', {
      retryAfter: Math.ceil(left / 1000),
    });
  }
}
