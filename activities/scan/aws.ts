import { passesWithTime } from '../../model/refusal.js';
import type { DeletionRequest } from '../../model/request.js';
import { toRefusalError } from '../aws/errors.js';
import { openSession } from '../aws/session.js';
import { Survey } from '../aws/survey.js';
import { clusterNames } from '../aws/tag-index.js';
import type { Site } from './site.js';

type Handler = (args: { input: unknown }) => Promise<unknown>;
type Middleware = (next: Handler, context: { commandName?: string }) => Handler;

interface Client {
  middlewareStack: { add(middleware: Middleware, options: object): void };
}

/** Many kinds can only be listed whole, so each cluster's survey would ask the same again. */
function askEachOnce({ middlewareStack }: Client): void {
  const answers = new Map<string, Promise<unknown>>();
  const remember: Middleware =
    (next, { commandName = '' }) =>
    (args) => {
      const key = JSON.stringify([commandName, args.input]);
      const answer =
        answers.get(key) ??
        next(args).catch((error: unknown) => {
          if (passesWithTime(toRefusalError(commandName, error).refusal)) answers.delete(key);
          throw error;
        });
      answers.set(key, answer);
      return answer;
    };
  middlewareStack.add(remember, { step: 'initialize' });
}

export async function openAwsSite(place: DeletionRequest): Promise<Site> {
  const aws = await openSession(place.aws ?? {}, place.aws?.region ?? '', []);
  for (const client of Object.values(aws)) if (client?.middlewareStack) askEachOnce(client);
  return {
    account: aws.account,
    discover: async () => ({
      candidates: (await clusterNames(aws)).map((name) => ({ request: { ...place, name } })),
      gaps: [],
    }),
    survey: ({ name }, search) => new Survey({ ...aws, tagNames: [name] }, search).run(),
  };
}
