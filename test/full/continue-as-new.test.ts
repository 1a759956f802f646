import { wakeIssue } from '../../adapters/temporal/signals.ts';
import { eventually } from '../support/eventually.ts';
import { NORMAL, request } from '../support/queue.ts';
import { bloat, TIMING, times, useRig } from '../support/workflow-rig.ts';

const ISSUE = { repoId: 1, repo: 'acme/repo-1', number: 1 };
/** More signals than one run takes. */
const FLOOD = 1600;

const rig = useRig();

const runOf = async (handle) => (await handle.describe()).runId;
const hasContinued = (id) => eventually(async () => expect(await rig.closedRuns(id)).not.toEqual([]));

test('the scheduler keeps its holders, queue and pauses, and every signal sent as it continues', async () => {
  await rig.open();
  await rig.startSession(1);
  await rig.hasRun([1]);
  await rig.startSession(2);
  await rig.shows({ waiting: 1 });

  await times(FLOOD, 20, (index) => eventually(() => rig.scheduler.signal('pause', `acme/paused-${index}`)));
  await hasContinued('scheduler');
  await rig.shows({ pausedRepos: { length: FLOOD }, running: [{ issue: 'acme/repo-1#1' }], waiting: 1 });
  rig.attempts[0].end();
  await rig.hasRun([1, 2]);
});

test('an interrupted session goes on as new, and keeps its precedence over older new work', async () => {
  await rig.open();
  const session = await rig.startSession(2);
  const firstRun = await runOf(session);
  await rig.hasRun([2]);
  await rig.startSession(1, { rank: NORMAL });
  await rig.shows({ waiting: 1 });
  await rig.scheduler.signal('pause');

  await bloat(session);
  rig.attempts[0].end('interrupted');
  await eventually(async () =>
    expect(await runOf(rig.temporal.workflow.getHandle(session.workflowId))).not.toBe(firstRun),
  );
  await rig.shows({ running: [], next: [{ issue: 'acme/repo-1#2' }, { issue: 'acme/repo-1#1' }] });
  await rig.scheduler.signal('resume');
  await rig.hasRun([2, 2]);
  rig.attempts[1].end();
  await session.result();
  await rig.hasRun([2, 2, 1]);
});

test('a session does not lose a cancel that comes as it is about to continue', async () => {
  await rig.open();
  await rig.scheduler.signal('pause');
  const session = await rig.startSession(1);
  await rig.shows({ waiting: 1 });
  await bloat(session);

  // The resync makes it leave the queue to continue, and the cancel lands as it gives up its place.
  rig.beforeSending('{"nonce":', () => session.cancel());
  await session.signal('roll-call');
  await eventually(async () => expect((await session.describe()).status.name).not.toBe('RUNNING'));
});

describe('an Issue', () => {
  const status = {
    issue: 'acme/repo-1#1',
    workflowId: 'issue-1-1',
    agent: 'codex',
    phase: 'in-review',
    reason: 'Waits.',
  };
  const assessment = { issue: ISSUE, repoNames: [ISSUE.repo], timing: TIMING, status, reports: false, pullOpen: false };

  async function open(step) {
    const heard = new Map();
    const workflows = new Set();
    const assess = async ({ orders, workflow }) => {
      for (const { id, text } of orders) heard.set(id, text);
      workflows.add(workflow);
      return { ...assessment, step };
    };
    await rig.open({}, { assess });
    return { heard, workflows, issue: rig.temporal.workflow.getHandle('issue-1-1') };
  }

  test('hears every message once and in order, and stays the same workflow to its record and to searches', async () => {
    const { heard, workflows, issue } = await open({ name: 'wait' });
    await wakeIssue(rig.temporal, ISSUE, TIMING, 'test');
    const texts = [];
    const tell = async () => {
      while ((await rig.closedRuns('issue-1-1')).length === 0) {
        for (let burst = 0; burst < 10; burst++) {
          texts.push(`Message ${texts.length}`);
          await eventually(() => issue.signal('tell', texts.at(-1)));
        }
        // Only so many may wait at once.
        await eventually(() => expect(heard.size).toBeGreaterThanOrEqual(texts.length - 5));
      }
    };
    await Promise.all([tell(), times(FLOOD, 20, () => eventually(() => issue.signal('wake')))]);

    await eventually(() => expect([...heard.values()]).toEqual(texts));
    expect(workflows.size).toBe(1);
    // The workflow hears of an assessment after the activity has seen its orders.
    await eventually(async () =>
      expect(await issue.describe()).toMatchObject({
        memo: { status },
        searchAttributes: { Phase: ['in-review'], Issue: [status.issue], Agent: ['codex'] },
      }),
    );
  });

  test('keeps its place while queued, and does not continue while its session runs', async () => {
    const { issue } = await open({ name: 'session', agent: 'codex', ...request(1).ticket });
    await rig.scheduler.signal('pause');
    await wakeIssue(rig.temporal, ISSUE, TIMING, 'test');
    await rig.startSession(2);
    await rig.shows({ waiting: 2 });
    await bloat(issue);
    await hasContinued('issue-1-1');
    await rig.shows({ next: [{ issue: 'acme/repo-1#1' }, { issue: 'acme/repo-1#2' }] });

    await rig.scheduler.signal('resume');
    await rig.hasRun([1]);
    await eventually(async () => expect((await issue.query('status')).phase).toBe(status.phase));
    const run = await runOf(issue);
    await bloat(issue);
    await issue.query('status');
    expect([await runOf(issue), rig.attempts]).toMatchObject([run, [{ running: true }]]);
    rig.attempts[0].end();
    await eventually(async () => expect(await runOf(issue)).not.toBe(run));
  });
});
