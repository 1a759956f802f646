import { ApplicationFailure } from '@temporalio/activity';
import { defaultPayloadConverter } from '@temporalio/common';
import { RATE_LIMITED } from '../../core/messages.ts';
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

/** Once the workflow waits, acts, and expects the assessments that follow to have these causes. */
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

test("a poll alone does not have a running session's spend written, as the next poll would see that as a change", async () => {
  const reports = [];
  const issue = await openIssue(rig, { report: async (input) => void reports.push(input) });
  const isAtRest = () =>
    eventually(async () => {
      const { events } = await issue.workflow.fetchHistory();
      const count = (kind) => events.filter((event) => event[`timer${kind}EventAttributes`]).length;
      expect([count('Started') - count('Fired') - count('Canceled'), await isWaiting(issue.workflow)]).toEqual([
        0,
        true,
      ]);
    });
  async function reportsAfter(cause, tokens) {
    const before = reports.length;
    issue.status = { phase: 'working', tokens };
    await issue.wake(cause);
    await eventually(async () => expect(await issue.workflow.query('status')).toMatchObject(issue.status));
    await isAtRest();
    return reports.length - before;
  }
  issue.reports = true;
  issue.step = { name: 'session', session: 1, rank: 4, since: 1, agent: 'codex', endpoint: 'openai' };
  await reportsAfter('webhook', 1);

  expect(await reportsAfter('poll', 2)).toBe(0);
  expect(await reportsAfter('tokens spent', 3)).toBe(1);
});

describe('a session that names the next step', () => {
  const published = [];
  const endSession = (status) =>
    rig.attempts[0].end('over', { next: { step: { name: 'publish', sha: 'abc' }, status } });
  async function inSession() {
    published.length = 0;
    const issue = await openIssue(rig, { publish: async ({ sha }) => void published.push(sha) });
    issue.step = { name: 'session', session: 1, rank: 4, since: 1, agent: 'codex', endpoint: 'openai' };
    await issue.wake();
    await rig.hasRun([1]);
    return Object.assign(issue, { before: await issue.workflow.query('status') });
  }

  test('saves an assessment', async () => {
    const issue = await inSession();
    issue.step = { name: 'wait' };
    await expectCauses(issue, () => endSession(issue.before), ['publish step ended']);
    expect(published).toEqual(['abc']);
  });

  test('is not followed when an assessment was under way, and only a cancel asks the host for a heartbeat', async () => {
    const issue = await inSession();
    const answer = await issue.hang();
    issue.step = { name: 'wait' };
    endSession(issue.before);
    await rig.temporal.workflow.getHandle('issue-1-1-session-1').result();
    answer();
    await issue.shows({ reason: 'Waits.' });
    expect([published, rig.hurried]).toEqual([[], 0]);

    issue.step = { name: 'session', session: 2, rank: 4, since: 1, agent: 'codex', endpoint: 'openai' };
    await issue.wake();
    await rig.hasRun([1, 1]);
    issue.step = { name: 'wait' };
    await issue.workflow.signal('stop');
    await eventually(() => expect(rig.hurried).toBe(1));
  });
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

test('a status that GitHub made wait does not settle again before each try', async () => {
  let tries = 0;
  const report = async () => {
    if (++tries < 3) throw ApplicationFailure.nonRetryable('Later.', RATE_LIMITED, 1, false);
  };
  const issue = await openIssue(rig, { report });
  issue.reports = true;
  await issue.shows({ phase: 'queued' });
  await eventually(() => expect(tries).toBe(3));
  const { events } = await issue.workflow.fetchHistory();
  const timers = events.flatMap(({ timerStartedEventAttributes: timer, userMetadata }) =>
    timer && userMetadata ? defaultPayloadConverter.fromPayload(userMetadata.summary) : [],
  );
  expect(timers).toEqual(['Let the phase settle']);
});
