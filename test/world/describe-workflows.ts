const NEWEST = 4;
const LAST_EVENTS = 6;

/** The last events and the pending tasks of the scheduler and of the newest running workflows. */
export function describeWorkflows(temporal) {
  return temporal.withDeadline(Date.now() + 10_000, async () => {
    const query = "ExecutionStatus = 'Running' AND WorkflowType != 'scheduler'";
    const running = await Array.fromAsync(temporal.workflow.list({ query }));
    const ids = ['scheduler', ...running.slice(0, NEWEST).map(({ workflowId }) => workflowId)];
    return (await Promise.all(ids.map((id) => describeOne(temporal.workflow.getHandle(id))))).join('\n');
  });
}

async function describeOne(handle) {
  const { pendingActivities, pendingWorkflowTask } = (await handle.describe()).raw;
  const { events } = await handle.fetchHistory();
  const last = events.slice(-LAST_EVENTS).map((event) => {
    const name = Object.keys(event).find((key) => key.endsWith('EventAttributes'));
    return `${new Date(event.eventTime.seconds * 1000).toISOString().slice(11, 19)} ${name?.replace('EventAttributes', '')}`;
  });
  const pending = pendingActivities.map(({ activityType, state, attempt, lastFailure }) => ({
    ...{ name: activityType.name, state, attempt },
    failure: lastFailure?.message,
  }));
  return `${handle.workflowId}: ${last.join(', ')}; pending: ${JSON.stringify([pendingWorkflowTask, pending])}`;
}
