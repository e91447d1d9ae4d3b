import { type Refusal, RefusalError } from '../../model/refusal.js';

export interface Status {
  kind?: string;
  reason?: string;
  message?: string;
}

/** Raised where a webhook could not be called, as opposed to one that said no. */
export class DeadWebhookError extends RefusalError {
  constructor(
    readonly webhook: string,
    server: string,
  ) {
    super({
      cause: 'needs-person',
      message: `the webhook ${webhook} of ${server} does not answer`,
      remedy: `Revive or remove the webhook ${webhook}`,
    });
  }
}

export function refusalFrom(server: string, code: number, status: Status): RefusalError {
  const said = (status.message ?? `HTTP ${code}`).slice(0, 400);
  const webhook = /failed calling webhook "([^"]+)"/.exec(said)?.[1];
  if (webhook) return new DeadWebhookError(webhook, server);
  const refusal = (cause: Refusal['cause'], remedy?: string): RefusalError =>
    new RefusalError({ cause, message: `${server} answered: ${said}`, remedy });
  if (code === 401) return refusal('credentials', `Fix the credentials for ${server} in the worker's kubeconfig`);
  const [, verb, resource] = /cannot (\w+) resource "([^"]+)"/.exec(said) ?? [];
  if (code === 403 && verb) return refusal('permission', `Allow "${verb} ${resource}" in RBAC on ${server}`);
  // A proxy's 404 says nothing about the object.
  if (code === 404 && status.reason === 'NotFound') return refusal('gone');
  if (code === 409 || (code === 422 && !/denied/.test(said))) return refusal('held');
  if (code === 429) return refusal('throttled');
  return refusal(code >= 500 || code === 404 || code === 410 ? 'unavailable' : 'needs-person');
}
