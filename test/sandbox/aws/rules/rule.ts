import { AwsError, type Params } from '../protocol.js';
import type { Region } from '../region.js';
import type { Item } from '../xml.js';

export interface RuleContext {
  region: Region;
  /** The request's fields, nested. */
  input: Item;
  params: Params;
  /** Hands the request to moto, as it came or with other fields. */
  forward(params?: Params): Promise<Item>;
}

/** What AWS does for an action and moto does not. It returns the result, or throws an AwsError. */
export type Rule = (context: RuleContext) => Promise<Item>;

/** By action. */
export type Rules = Record<string, Rule>;

export const DONE = { return: 'true' };

export const dependencyViolation = (kind: string, id: string) =>
  new AwsError('DependencyViolation', `The ${kind} '${id}' has dependencies and cannot be deleted.`);

/** An entry of `Unsuccessful`: a failure inside a 200. */
export const unsuccessful = (resourceId: string, code: string, message: string) => ({
  resourceId,
  error: { code, message },
});
