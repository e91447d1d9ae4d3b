import { defineQuery, setHandler } from '@temporalio/workflow';
import { type PlanInput, type PlanResult, STATUS_QUERY } from '../model/protocol.js';
import { read } from './activities.js';

/** On a configured server the credentials are the worker's, so the plan is made there. */
export function planDeletion(input: PlanInput): Promise<PlanResult> {
  // An answer to this tells the client that a worker is there.
  setHandler(defineQuery(STATUS_QUERY), () => 'planning');
  return read('List and judge; change nothing').plan(input);
}
