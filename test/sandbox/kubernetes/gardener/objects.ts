import { type Api, ApiError, ignore, pathOf } from '../api.js';
import { groupOf, kinds, type Ref, ref } from '../kinds.js';
import { waitFor } from '../wait.js';

export const OPERATION = 'gardener.cloud/operation';
export const CONFIRMATION = 'confirmation.gardener.cloud/deletion';
export const SHOOT_FINALIZER = 'gardener';

export const extensionFinalizer = (type: string) => `extensions.gardener.cloud/${type}`;

/** What a Shoot has in its seed. */
export function seedObjects(namespace: string, shootName: string) {
  return {
    cloudprovider: ref(kinds.secret, 'cloudprovider', namespace),
    cloudProviderConfig: ref(kinds.secret, 'cloud-provider-config', namespace),
    kubeconfig: ref(kinds.secret, 'gardener', namespace),
    controlPlane: ref(kinds.controlPlane, shootName, namespace),
    managedResource: ref(kinds.managedResource, 'extension-controlplane-seed', namespace),
    etcds: ['etcd-main', 'etcd-events'].map((name) => ref(kinds.etcd, name, namespace)),
    apiServer: ref(kinds.deployment, 'kube-apiserver', namespace),
    cloudController: ref(kinds.deployment, 'cloud-controller-manager', namespace),
  };
}
export type SeedObjects = ReturnType<typeof seedObjects>;

/** In place of the admission plugin of Gardener's own API server. */
export async function requireConfirmation(api: Api, shoot: Ref): Promise<void> {
  const name = 'deletion-confirmation';
  const rule = { apiGroups: [groupOf(kinds.shoot)], apiVersions: ['*'], operations: ['DELETE'], resources: ['shoots'] };
  const validation = {
    expression: `oldObject.metadata.?annotations[?'${CONFIRMATION}'].orValue('') == 'true'`,
    message: `must have a "${CONFIRMATION}" annotation to delete`,
    reason: 'Forbidden',
  };
  const policy = { matchConstraints: { resourceRules: [rule] }, validations: [validation] };
  await api.create({ ...ref(kinds.admissionPolicy, name), spec: policy }).catch(ignore(409));
  const binding = { policyName: name, validationActions: ['Deny'] };
  await api.create({ ...ref(kinds.admissionPolicyBinding, name), spec: binding }).catch(ignore(409));
  // Admission works from a cache, so only a trial tells whether the policy is in force.
  await waitFor('the confirmation policy', () =>
    api.send('DELETE', pathOf(shoot), { dryRun: ['All'] }).then(
      () => false,
      (error) => error instanceof ApiError && error.status === 403,
    ),
  );
}
