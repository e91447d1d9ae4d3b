import { ApplicationFailure, Context } from '@temporalio/activity';
import { REFUSAL_FAILURE } from '../model/protocol.js';
import { passesWithTime, RefusalError } from '../model/refusal.js';

const HEARTBEAT_MS = 500;

/** Makes an activity of a function: it sends heartbeats, and its refusals reach the workflow as data. */
export function activity<Args extends unknown[], Result>(
  work: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return async (...args) => {
    const context = Context.current();
    const heartbeats = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await work(...args);
    } catch (error) {
      if (!(error instanceof RefusalError)) throw error;
      throw ApplicationFailure.create({
        type: REFUSAL_FAILURE,
        message: error.message,
        details: [error.refusal],
        // No signal shortens Temporal's backoff, so whatever needs a person is retried by the workflow.
        nonRetryable: !passesWithTime(error.refusal),
        category: 'BENIGN',
      });
    } finally {
      clearInterval(heartbeats);
    }
  };
}
