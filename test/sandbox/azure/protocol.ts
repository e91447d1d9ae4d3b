/** A resource, as ARM's JSON. */
export interface Resource {
  id: string;
  name: string;
  type: string;
  tags?: Record<string, string>;
  properties: Record<string, any>;
  [field: string]: any;
}

export interface Reply {
  status: number;
  body?: object;
  headers?: Record<string, string>;
}

export class ArmError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly extra: { details?: object[]; retryAfter?: number } = {},
  ) {
    super(message);
  }

  get body() {
    return { code: this.code, message: this.message, details: this.extra.details };
  }
}

export function failure(error: ArmError): Reply {
  const { retryAfter } = error.extra;
  const headers = retryAfter === undefined ? undefined : { 'retry-after': String(retryAfter) };
  return { status: error.status, body: { error: error.body }, headers };
}

/** As in a role's definition: case is ignored, and `*` may stand anywhere. */
export function actionMatches(pattern: string, action: string): boolean {
  return new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`, 'i').test(action);
}

/** Marks a request as a stand-in controller's, which is authorized like any other but not recorded. */
export const STAND_IN_HEADER = 'x-sandbox-stand-in';
