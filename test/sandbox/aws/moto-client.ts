import { type Api, AwsError, type Params, type Reply, serviceOf, versionOf } from './protocol.js';
import { type Item, parseXml, pluck } from './xml.js';

/** Plain moto, for one account and region. */
export class MotoClient {
  constructor(
    private readonly url: string,
    private readonly accountId: string,
    private readonly region: string,
  ) {}

  async call(api: Api, action: string, params: Params = {}): Promise<Item> {
    const result = parseXml((await this.query(api, action, params)).body);
    return api === 'ec2' ? result : result[`${action}Result`] || {};
  }

  query(api: Api, action: string, params: Params): Promise<Reply> {
    return this.send(api, 'POST', '/', new URLSearchParams({ ...params, Action: action, Version: versionOf(api) }));
  }

  async send(api: Api, method: string, path: string, body?: string | URLSearchParams): Promise<Reply> {
    // moto finds the service and the region in the signature's scope, and checks nothing else of it.
    const scope = `sandbox/20200101/${this.region}/${serviceOf(api)}/aws4_request`;
    const response = await fetch(this.url + path, {
      method,
      body: body || undefined,
      headers: {
        authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0`,
        'x-moto-account-id': this.accountId,
      },
    });
    const text = await response.text();
    if (!response.ok) throw toError(response.status, text);
    const location = response.headers.get('location');
    return { status: response.status, body: text, headers: location ? { location } : {} };
  }
}

function toError(status: number, text: string): AwsError {
  const document = status < 500 ? parseXml(text) : {};
  const [error] = [...pluck(document, 'Errors.Error'), ...pluck(document, 'Error')];
  if (!error) return new AwsError('InternalError', `moto answered ${status}: ${text.slice(0, 500)}`, status);
  return new AwsError(error.Code, error.Message, status);
}
