import { KIND_NAMES, KINDS } from './kinds.js';
import { describe, type Quirks } from './listing.js';
import { AwsError, isGlobal, isMutating, type Reply } from './protocol.js';
import type { Region } from './region.js';
import type { AwsRequest } from './request.js';
import { RULES } from './rules/index.js';
import { SERVICES } from './services/index.js';
import { success } from './wire.js';

/** Answers an admitted request: by a service of the layer's own, from a listing, by a rule, or by moto alone. */
export async function dispatch(region: Region, request: AwsRequest, quirks: Quirks): Promise<Reply> {
  const { api, action, params, input } = request;
  if (params.DryRun === 'true') {
    throw new AwsError('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412);
  }

  const kind = KIND_NAMES.find((name) => KINDS[name].api === api && KINDS[name].action === action);
  if (kind) return success(api, action, await describe(region, kind, input, quirks));

  const [service, rule] = [SERVICES[api], RULES[api]?.[action]];
  const answer = async () => {
    if (service) {
      const handler = service.actions[action];
      if (!handler) throw new AwsError('InvalidAction', `The sandbox does not serve ${api}'s ${action}`);
      return success(api, action, (await handler({ region, input, quirks })) ?? {});
    }
    if (rule) {
      const forward = (fields = params) => region.call(api, action, fields);
      return success(api, action, await rule({ region, input, params, forward }));
    }
    if (isMutating(action)) region.forget(action);
    return region.moto.query(api, action, params);
  };
  return isMutating(action) && !isGlobal(api) ? region.change(answer) : answer();
}
