import { type AzureSandbox, startAzureSandbox } from '../sandbox/azure/index.js';
import type { Stage } from './stage.js';

/**
 * Starts the Azure sandbox, and points the stage's shell at it with a secret of decom's own. That shell trusts the
 * certificate through NODE_EXTRA_CA_CERTS; this process through the agent that the sandbox gives its own clients.
 */
export async function azureFor({ shell, atEnd }: Stage): Promise<AzureSandbox> {
  const sandbox = await startAzureSandbox();
  atEnd(() => sandbox.stop());
  const settings = sandbox.env(sandbox.subscription.issueSecret());
  Object.assign(shell.env, settings);
  Object.assign(shell.settings, settings);
  return sandbox;
}
