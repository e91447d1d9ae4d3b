import { present, unique } from '../../model/collections.js';
import { passesWithTime } from '../../model/refusal.js';
import type { DeletionRequest } from '../../model/request.js';
import { clusterNames } from '../aws/cluster-names.js';
import { toRefusalError } from '../aws/errors.js';
import { Gaps } from '../aws/gaps.js';
import { serviceOf } from '../aws/kind.js';
import { KINDS } from '../aws/kinds/index.js';
import { type Aws, openSession } from '../aws/session.js';
import { Survey } from '../aws/survey.js';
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

/** Service by service, so that a denied one hides only the clusters that no other shows. */
async function discover(aws: Aws, place: DeletionRequest): ReturnType<Site['discover']> {
  const gaps = new Gaps();
  const services = unique(KINDS.map(serviceOf));
  const listings = services
    .filter((service) => !aws.skippedServices.includes(service))
    .map((service) => {
      const skippedServices = services.filter((other) => other !== service);
      return gaps.unlessDenied(service, [], clusterNames({ ...aws, skippedServices }));
    });
  const names = unique(present(await Promise.all(listings)).flat());
  return { candidates: names.map((name) => ({ request: { ...place, name } })), gaps: gaps.among([], []) };
}

export async function openAwsSite(place: DeletionRequest): Promise<Site> {
  const subject = { tagNames: [], madeByPlatform: false, skippedServices: place.policy.skipServices ?? [] };
  const aws = await openSession(place.aws ?? {}, place.aws?.region ?? '', subject);
  for (const client of Object.values(aws)) if (client?.middlewareStack) askEachOnce(client);
  return {
    account: aws.account,
    discover: () => discover(aws, place),
    survey: ({ name }, search) => new Survey({ ...aws, tagNames: [name] }, search).run(),
  };
}
