import { KIND_NAMES, KINDS } from './kinds.js';
import { describe, type Quirks } from './listing.js';
import { AwsError, isMutating, nest, type Reply, success } from './protocol.js';
import type { Region } from './region.js';
import type { AwsRequest } from './request.js';
import { RULES } from './rules/index.js';

/** Answers an admitted request: from a listing, by a rule, or by moto alone. */
export async function dispatch(region: Region, request: AwsRequest, quirks: Quirks): Promise<Reply> {
  const { api, action, params, rest } = request;
  if (rest) {
    // Route 53 takes a wildcard in either form, and always lists it escaped. moto keeps what it was given.
    const path = rest.path.replace(/([?&]name=)(\*|%2A)/i, '$1%5C052');
    return region.moto.send(api, rest.method, path, rest.body.replaceAll('<Name>*', '<Name>\\052'));
  }
  if (params.DryRun === 'true') {
    throw new AwsError('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412);
  }

  const input = nest(params);
  const kind = KIND_NAMES.find((name) => KINDS[name].api === api && KINDS[name].action === action);
  if (kind) return success(api, action, await describe(region, kind, input, quirks));

  const rule = RULES[api]?.[action];
  const answer = async () => {
    if (rule) {
      const forward = (fields = params) => region.call(api, action, fields);
      return success(api, action, await rule({ region, input, params, forward }));
    }
    if (isMutating(action)) region.forget(action);
    return region.moto.query(api, action, params);
  };
  return isMutating(action) ? region.change(answer) : answer();
}
