import type { Client } from '@temporalio/client';

export interface WorkflowRun {
  events: any[];
  bytes: number;
}

/** Every run of a deletion, oldest first. */
export async function runsOf(client: Client, id: string): Promise<WorkflowRun[]> {
  const runs: WorkflowRun[] = [];
  let runId: string | null | undefined;
  do {
    const handle = client.workflow.getHandle(id, runId ?? undefined);
    const events = (await handle.fetchHistory()).events!;
    const { workflowExecutionInfo } = await client.workflowService.describeWorkflowExecution({
      namespace: client.options.namespace,
      execution: { workflowId: id, runId },
    });
    runs.unshift({ events, bytes: Number(workflowExecutionInfo!.historySizeBytes) });
    runId = events[0]!.workflowExecutionStartedEventAttributes!.continuedExecutionRunId;
  } while (runId);
  return runs;
}

export function largestPayload(node: unknown): number {
  if (node instanceof Uint8Array) return node.length;
  if (typeof node !== 'object' || node === null) return 0;
  return Object.values(node).reduce((most: number, child) => Math.max(most, largestPayload(child)), 0);
}
