import { ApplicationFailure } from '@temporalio/activity';
import { defaultPayloadConverter } from '@temporalio/common';
import { route } from '../../webhooks/route.ts';
import { eventually } from '../support/eventually.ts';
import { times, useRig } from '../support/workflow-rig.ts';
import { openIssue } from './issue-rig.ts';

const rig = useRig();

/** What the summary of each assessment says woke the workflow. */
async function causesIn(workflow) {
  const { events } = await workflow.fetchHistory();
  return events
    .filter((event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'assess')
    .map(({ userMetadata }) => defaultPayloadConverter.fromPayload(userMetadata.summary))
    .map((summary) => summary.replace('Read GitHub and decide: ', ''));
}

/** Whether the workflow has seen the end of its every activity, and has nothing left to do. */
async function isWaiting(workflow) {
  const { raw } = await workflow.describe();
  return raw.pendingActivities.length === 0 && !raw.pendingWorkflowTask;
}

/** Acts, and expects the assessments that follow to have these causes. */
async function expectCauses(issue, act, causes) {
  await eventually(async () => expect(await isWaiting(issue.workflow)).toBe(true));
  const { length } = await causesIn(issue.workflow);
  await act();
  await eventually(async () => expect((await causesIn(issue.workflow)).slice(length)).toEqual(causes));
}

test('each assessment says which signals led to it', async () => {
  const issue = await openIssue(rig);
  const { workflow } = issue;
  const labelled = { action: 'labeled', repository: { id: 1, full_name: 'acme/repo-1' } };
  await issue.wake(route('issues', labelled, {}).cause);
  await eventually(async () => expect(await causesIn(workflow)).toEqual(['workflow started, webhook issues.labeled']));

  for (const [act, cause] of [
    [() => workflow.signal('wake'), 'wake signal'],
    [() => workflow.signal('wake', { not: 'text' }), 'wake signal'],
    [() => workflow.signal('wake', `![](x) ${'é'.repeat(190)}`), `????x? ${'?'.repeat(53)}`],
    [() => workflow.signal('retry'), 'retry signal'],
    [() => workflow.executeUpdate('tell', { args: ['Hello'] }), 'tell Update'],
    [() => workflow.signal('order', { name: 'stop', by: 'the API' }), 'API stop'],
    [() => workflow.signal('roll-call'), 'scheduler resync'],
  ])
    await expectCauses(issue, act, [cause]);

  const burst = async () => {
    const answer = await issue.hang();
    for (const cause of ['poll', 'poll', 'a', 'b', 'c', 'd']) await issue.wake(cause);
    answer();
  };
  await expectCauses(issue, burst, ['test', 'poll, a, b, and more']);
});

test('a resync that an assessment under way has answered is not the cause of the next one', async () => {
  const issue = await openIssue(rig);
  await issue.shows({ reason: 'Waits.' });
  const answer = await issue.hang();
  await issue.workflow.signal('roll-call');
  answer();
  await expectCauses(issue, () => issue.wake('poll'), ['poll']);
});

test("an assessment says when it follows a step's end, a timer or its own failure", async () => {
  const issue = await openIssue(rig, {
    publish: async () => {
      issue.step = { name: 'wait' };
    },
    sync: async () => {
      issue.step = { name: 'wait' };
      throw ApplicationFailure.nonRetryable('No.');
    },
  });
  await issue.shows({ reason: 'Waits.' });
  const decide = (step) => () => {
    issue.step = step;
    return issue.wake();
  };
  await expectCauses(issue, decide({ name: 'publish', sha: 'abc' }), ['test', 'publish step ended']);
  await expectCauses(issue, decide({ name: 'sync', sha: 'abc' }), ['test', 'sync step failed']);

  await decide({ name: 'wait', forMs: 200 })();
  await eventually(async () => expect((await causesIn(issue.workflow)).at(-1)).toBe('timer'));
  issue.fault = ApplicationFailure.nonRetryable('GitHub is down.');
  await eventually(async () => expect((await causesIn(issue.workflow)).at(-1)).toBe('last assessment failed'));
});

test('a session returns how its last attempt ended, and a graph how its nodes did', async () => {
  const node = { session: 1, node: 'api', agent: 'codex', endpoint: 'openai' };
  let open = [node];
  const issue = await openIssue(rig, { openNodes: async () => open });
  issue.step = { name: 'graph', rank: 4, since: 1 };
  await issue.wake();
  await rig.hasRun([1]);
  const [session, graph] = await Promise.all(
    ['issue-1-1-session-1', 'issue-1-1-graph'].map(async (id) => {
      const { runId } = await rig.temporal.workflow.getHandle(id).describe();
      return rig.temporal.workflow.getHandle(id, runId);
    }),
  );
  rig.attempts[0].end('interrupted');
  await rig.hasRun([1, 1]);
  open = [];
  rig.attempts[1].end();
  expect(await session.result()).toMatchObject({ outcome: 'over' });
  expect(await graph.result()).toMatchObject({ ended: 'finished', nodes: { api: await session.result() } });
});

test("the scheduler's runs stay short enough for a busy host to replay", async () => {
  await rig.open();
  await times(100, 1, () => eventually(() => rig.scheduler.executeUpdate('resume')));
  const lengths = await eventually(async () => {
    const closed = await rig.closedRuns('scheduler');
    expect(closed).not.toEqual([]);
    return closed;
  });
  expect(Math.max(...lengths)).toBeLessThan(450);
});
