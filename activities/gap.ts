import { isRefusal } from '../model/refusal.js';
import type { Gap } from '../model/resource.js';

/** A refusal that only a person can lift leaves a gap. Any other fails the survey, which is then tried again. */
export function gapFor(id: string, endangers: string[], error: unknown): Gap {
  if (!isRefusal(error, 'permission', 'needs-person')) throw error;
  const message = `a listing failed, so something may be unseen: ${error.message}`;
  return { id, refusal: { ...error.refusal, message }, endangers };
}
