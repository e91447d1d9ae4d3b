import type { Account } from '../account.js';
import { ask, type Service } from '../services/service.js';
import type { Item } from '../xml.js';

/** Calls one of the layer's own services without loading its SDK. The input is under the names on the wire. */
export const direct = (account: Account, service: Service, action: string, input: Item) =>
  account.change((region) => ask(service, action, region, input));

/** The last part of an ARN with a path. */
export const nameOf = (arn: string) => arn.split('/').at(-1)!;
