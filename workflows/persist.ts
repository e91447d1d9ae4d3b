import { isAboutCredentials, passesWithTime } from '../model/refusal.js';
import { backoff } from '../model/timing.js';
import { refusalIn } from './activities.js';
import type { Deletion } from './deletion.js';

/** Tries until it works. What time cannot cure waits for a signal, with a look now and then. */
export async function persist<T>(deletion: Deletion, what: string, attempt: () => Promise<T>): Promise<T> {
  const { timing, outages } = deletion;
  const since = Date.now();
  for (let tries = 0; ; tries++) {
    // Read before the attempt, so that a signal that comes during it is not lost.
    const nudges = deletion.nudges;
    const nudged = (): boolean => deletion.nudges !== nudges;
    try {
      const result = await attempt();
      outages.delete(what);
      return result;
    } catch (error) {
      const refusal = refusalIn(error);
      deletion.reloadCredentials();
      // The credentials may have been replaced since they were loaded.
      if (nudged() || (tries === 0 && isAboutCredentials(refusal))) continue;
      const needsPerson = !passesWithTime(refusal) || Date.now() - since >= timing.refusalPatience;
      outages.set(what, { refusal, needsPerson });
      const wait = needsPerson ? deletion.nextLook() : backoff(timing.firstRetry, timing.longestRetry, tries);
      await deletion.pause(`Wait, then ${what} again`, nudged, wait);
    }
  }
}

export function surveyUntilAnswered(deletion: Deletion, summary: string): Promise<void> {
  return persist(deletion, 'list', () => deletion.findings.survey(deletion.target, summary));
}
