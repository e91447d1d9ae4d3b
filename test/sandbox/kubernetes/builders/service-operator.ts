import type { Secret } from '../../azure/index.js';
import { kinds } from '../kinds.js';
import { condition } from './objects.js';
import { secretData } from './secrets.js';

export const ASO_FINALIZER = 'serviceoperator.azure.com/finalizer';
export const RESOURCE_ID = 'serviceoperator.azure.com/resource-id';
export const POLICY = 'serviceoperator.azure.com/reconcile-policy';
export const CREDENTIAL_FROM = 'serviceoperator.azure.com/credential-from';

export const ASO_KINDS = {
  ResourceGroup: kinds.asoResourceGroup,
  VirtualNetwork: kinds.asoVirtualNetwork,
  StorageAccount: kinds.asoStorageAccount,
  RoleAssignment: kinds.asoRoleAssignment,
};

export const asoCredentialData = (secret: Secret) =>
  secretData({
    AZURE_SUBSCRIPTION_ID: secret.subscriptionId,
    AZURE_TENANT_ID: secret.tenantId,
    AZURE_CLIENT_ID: secret.clientId,
    AZURE_CLIENT_SECRET: secret.clientSecret,
  });

/** ARM's error code becomes the reason. */
export const readyCondition = (error?: { code?: string; message: string }) =>
  error
    ? { ...condition('Ready', false, error.code ?? 'SecretNotFound', error.message), severity: 'Error' }
    : condition('Ready', true, 'Succeeded');
