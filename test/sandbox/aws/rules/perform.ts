import { type Api, AwsError, nest, type Params } from '../protocol.js';
import type { Region } from '../region.js';
import type { Item } from '../xml.js';
import { RULES } from './index.js';

/** A call that one AWS service makes of another: bound by the rules, but not the caller's. */
export async function perform(region: Region, api: Api, action: string, params: Params): Promise<Item> {
  const forward = (fields = params) => region.call(api, action, fields);
  try {
    return await (RULES[api]?.[action]?.({ region, input: nest(params), params, forward }) ?? forward());
  } finally {
    region.refresh();
  }
}

/** For `catch`: lets pass the errors with such a code. */
export const ignoring = (codes: RegExp) => (error: unknown) => {
  if (!(error instanceof AwsError && codes.test(error.code))) throw error;
};

/** Tags as the form fields of a list: `Tag.1.Key` and so on. */
export const tagFields = (list: string, tags: Record<string, string>, more: Params = {}): Params =>
  Object.fromEntries(
    Object.entries(tags).flatMap(([Key, Value], index) =>
      Object.entries({ Key, Value, ...more }).map(([name, value]) => [`${list}.${index + 1}.${name}`, value]),
    ),
  );

export const tagEc2 = (region: Region, id: string, tags: Record<string, string>) =>
  perform(region, 'ec2', 'CreateTags', { 'ResourceId.1': id, ...tagFields('Tag', tags) });
