import { randomBytes } from 'node:crypto';
import type { Cloud } from '../cloud.js';
import type { Quirks } from '../listing.js';
import { AwsError } from '../protocol.js';
import type { Region } from '../region.js';
import type { Item } from '../xml.js';

export interface Context {
  region: Region;
  input: Item;
  quirks: Quirks;
}

export type Entries = [id: string, resource: object][];

// biome-ignore lint/suspicious/noConfusingVoidType: many actions have an empty result
export type Action = (context: Context) => Item | void | Promise<Item | void>;

/** A service that the layer holds whole, without moto. */
export interface Service {
  actions: Record<string, Action>;
  census(region: Region): Entries;
}

/** An action as another service or a builder asks for it. */
export const ask = async (service: Service, action: string, region: Region, input: Item): Promise<Item> =>
  (await service.actions[action]!({ region, input: structuredClone(input), quirks: {} })) ?? {};

function scoped<State>(keyOf: (region: Region) => string, make: () => State): (region: Region) => State {
  const clouds = new WeakMap<Cloud, Map<string, State>>();
  return (region) => {
    const states = clouds.get(region.cloud) ?? new Map<string, State>();
    clouds.set(region.cloud, states);
    if (!states.has(keyOf(region))) states.set(keyOf(region), make());
    return states.get(keyOf(region))!;
  };
}

export const perRegion = <State>(make: () => State) => scoped(({ accountId, name }) => `${accountId} ${name}`, make);
export const perAccount = <State>(make: () => State) => scoped(({ accountId }) => accountId, make);

export const hex = (length: number) => randomBytes(length).toString('hex').slice(0, length);

export const arnOf = ({ name, accountId }: Region, service: string, resource: string) =>
  `arn:aws:${service}:${name}:${accountId}:${resource}`;

export function fail(code: string, message: string, status = 400): never {
  throw new AwsError(code, message, status);
}

export interface PageRequest {
  token: string | undefined;
  size: string | number | undefined;
  max: number;
  /** The size when none is asked for; `max` otherwise. */
  usual?: number;
  /** The error for a bad size or token. */
  invalid: string;
}

/** In the order of the keys. With nothing to list there is no empty first page, which would only cost a call. */
export function pageOf<T>(items: Iterable<T>, keyOf: (item: T) => string, request: PageRequest, quirks: Quirks) {
  const { token, max, invalid } = request;
  const size = Number(request.size ?? request.usual ?? max);
  if (!(size >= 1 && size <= max)) fail(invalid, `The page size must be between 1 and ${max}`);
  const after = token ? /^after:(.*)$/s.exec(Buffer.from(token, 'base64url').toString())?.[1] : '';
  if (after === undefined) fail(invalid, `The token '${token}' is invalid`);

  const rest = [...items].filter((item) => keyOf(item) > after).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const page = !token && quirks.emptyPages ? [] : rest.slice(0, Math.min(size, quirks.pageSize ?? size));
  const last = page.length ? keyOf(page.at(-1)!) : '';
  return { page, next: page.length < rest.length ? Buffer.from(`after:${last}`).toString('base64url') : undefined };
}
