import { executeChild } from '@temporalio/workflow';
import { graphId, issueName } from '../../core/names.ts';
import type { Assessment, Step } from '../../core/step.ts';
import { onAnyWorker } from '../activities.ts';
import { performOnCommit } from '../commit-steps.ts';
import type { graph } from '../graph.ts';
import { runAsChild } from '../session.ts';

export type WorkStep = Exclude<Step, { name: 'wait' | 'end' }>;

/** Runs one step, as an activity or a child workflow. The step records its own outcome in the Issue's record. */
export async function perform(step: WorkStep, { issue, timing, repoNames }: Assessment): Promise<unknown> {
  if (step.name === 'session') return runAsChild({ issue, step, timing, repoNames });
  if (step.name === 'plan') return onAnyWorker(timing, "Read the Issue's graph").plan(issue);
  if (step.name === 'postPlan') return onAnyWorker(timing, 'Post the plan').postPlan({ issue });
  if (step.name === 'postAnswer') return onAnyWorker(timing, "Post the agent's answer").postAnswer({ issue });
  if (step.name === 'graph') {
    return executeChild<typeof graph>('graph', {
      workflowId: graphId(issue),
      args: [{ issue, step, timing, repoNames }],
      staticSummary: `The work graph of ${issueName(issue)}`,
      parentClosePolicy: 'REQUEST_CANCEL',
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    });
  }
  return performOnCommit(step, issue, timing);
}
