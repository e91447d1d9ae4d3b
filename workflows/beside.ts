import { CancellationScope } from '@temporalio/workflow';
import type { Deletion } from './deletion.js';

/** Runs two branches. The second can ask whether the first has finished. If one fails, the other is stopped and awaited. */
export async function beside(
  deletion: Deletion,
  first: () => Promise<unknown>,
  second: (firstIsDone: () => boolean) => Promise<unknown>,
): Promise<void> {
  const scope = new CancellationScope();
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    failures.push(error);
    scope.cancel();
  };
  let done = false;
  const finish = (): void => {
    done = true;
    deletion.events += 1;
  };
  deletion.setPace('cloud', 'working');
  await scope.run(() => Promise.all([first().then(finish, fail), second(() => done).catch(fail)]));
  if (failures.length > 0) throw failures[0];
}
