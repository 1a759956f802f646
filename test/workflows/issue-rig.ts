import { wakeIssue } from '../../adapters/temporal/signals.ts';
import { firstStatus } from '../../core/messages.ts';
import { eventually } from '../support/eventually.ts';
import { TIMING } from '../support/workflow-rig.ts';

export const ISSUE = { repoId: 1, repo: 'acme/repo-1', number: 1 };

/** A new scheduler wakes the workflows that it finds, which would add an assessment at any moment of a test. */
function rollCallEnded(scheduler) {
  return eventually(async () => {
    const { events } = await scheduler.fetchHistory();
    const call = events.find((event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'callRoll');
    const ended = events.map((event) => String(event.activityTaskCompletedEventAttributes?.scheduledEventId));
    expect(ended).toContain(String(call.eventId));
  });
}

/** Opens the rig with an `assess` that waits for `gate(commands)`, then throws `fault` or returns `step` and `status`. */
export async function openIssue(rig, activities = {}) {
  const issue = { step: { name: 'wait' }, status: {}, gate: undefined, commands: [], assessments: 0 };
  const assess = async ({ orders }) => {
    issue.assessments += 1;
    await issue.gate?.(orders);
    if (issue.fault) throw issue.fault;
    issue.commands.push(...orders.filter(({ id }) => !issue.commands.some((known) => known.id === id)));
    const status = { ...firstStatus('acme/repo-1#1', 'issue-1-1'), phase: 'in-review', ...issue.status };
    return {
      step: issue.step,
      status,
      issue: ISSUE,
      repoNames: [ISSUE.repo],
      timing: TIMING,
      reports: issue.reports ?? false,
    };
  };
  await rig.open({}, { assess, ...activities });
  await rollCallEnded(rig.scheduler);
  const workflow = rig.temporal.workflow.getHandle('issue-1-1');
  const wake = (cause = 'test') => wakeIssue(rig.temporal, ISSUE, TIMING, cause);

  /** Waits until the workflow has this status from an assessment. */
  async function shows(status) {
    issue.status = status;
    await wake();
    await eventually(async () => expect(await workflow.query('status')).toMatchObject(status));
  }

  /** Leaves an assessment running, as when GitHub hangs. Returns what lets it end. */
  async function hang() {
    const { promise, resolve } = Promise.withResolvers();
    issue.gate = () => promise;
    const before = issue.assessments;
    await wake();
    await eventually(() => expect(issue.assessments).toBeGreaterThan(before));
    return resolve;
  }
  return Object.assign(issue, { workflow, wake, shows, hang });
}
