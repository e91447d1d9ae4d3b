import { uniqueName } from '../aws/builders/tags.js';
import type { Api } from './api.js';
import { kinds } from './kinds.js';
import { waitFor } from './wait.js';

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

/** The authorizer works from a cache. Each grant also allows a path of its own, which shows when it has caught up. */
function waitUntilAllowed(api: Api, grantName: string, allowed: boolean) {
  const spec = { user: 'limited', nonResourceAttributes: { path: `/${grantName}`, verb: 'get' } };
  return waitFor(`the authorizer to see ${grantName}`, async () => {
    const review = await api.send('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    return review.status.allowed === allowed;
  });
}

export async function grant(api: Api, rules: PolicyRule[]): Promise<void> {
  const name = uniqueName('grant-');
  const metadata = { name, labels: { user: 'limited' } };
  const apiGroup = 'rbac.authorization.k8s.io';
  const marker = { nonResourceURLs: [`/${name}`], verbs: ['get'] };
  await api.create({ ...kinds.clusterRole, metadata, rules: [...rules, marker] });
  await api.create({
    ...kinds.clusterRoleBinding,
    metadata,
    roleRef: { apiGroup, kind: 'ClusterRole', name },
    subjects: [{ apiGroup, kind: 'User', name: 'limited' }],
  });
  await waitUntilAllowed(api, name, true);
}

export async function revokeGrants(api: Api): Promise<void> {
  for (const role of await api.list(kinds.clusterRole, { labelSelector: 'user=limited' })) {
    await api.delete({ ...role, ...kinds.clusterRoleBinding });
    await api.delete(role);
    await waitUntilAllowed(api, role.metadata.name, false);
  }
}
