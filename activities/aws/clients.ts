import type { EC2ClientConfig } from '@aws-sdk/client-ec2';
import { toRefusalError } from './errors.js';

export type ClientSettings = Pick<EC2ClientConfig, 'region' | 'credentials' | 'maxAttempts' | 'profile'>;

type Handler = (args: unknown) => Promise<unknown>;
type Middleware = (next: Handler, context: { commandName?: string }) => Handler;

/** A client whose every failure is a RefusalError that names the IAM action. */
export function makeClient<Client extends { middlewareStack: object }>(
  Constructor: new (settings: object) => Client,
  service: string,
  settings: ClientSettings,
): Client {
  const client = new Constructor({
    maxAttempts: 5,
    requestHandler: { connectionTimeout: 5000, requestTimeout: 60_000, throwOnRequestTimeout: true },
    ...settings,
  });
  const classifyErrors: Middleware = (next, { commandName = '' }) => {
    const action = `${service}:${commandName.replace(/Command$/, '')}`;
    return (args) => next(args).catch((error: unknown) => Promise.reject(toRefusalError(action, error)));
  };
  const stack = client.middlewareStack as { add(middleware: Middleware, options: object): void };
  stack.add(classifyErrors, { step: 'initialize', priority: 'high' });
  return client;
}

/** Reads every page: one can be empty and still be followed by another. */
export async function gather<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}
