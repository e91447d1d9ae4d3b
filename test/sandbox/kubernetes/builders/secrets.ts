import type { Api } from '../api.js';
import type { Ref } from '../kinds.js';

export type Values = Record<string, string>;

const mapValues = (values: Values, change: (value: string) => string): Values =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, change(value)]));

export const secretData = (values: Values) => mapValues(values, btoa);

export async function readSecret(api: Api, target: Ref): Promise<Values> {
  const secret = await api.get(target);
  if (!secret) throw new Error(`secrets "${target.metadata.name}" not found`);
  return mapValues(secret.data ?? {}, atob);
}

export const writeSecret = (api: Api, target: Ref, values: Values) => api.patch(target, { data: secretData(values) });
