import { Operator } from '../../world/operator.ts';
import { SHOP, useWorld } from '../../world/world.ts';

// As an App, whose own labels carry no authority. With no webhook, the record knows only what wake-ups have shown it.
const world = useWorld({ app: {}, webhooks: false, start: false });
const api = new Operator(world);
let worker;

beforeAll(async () => {
  await world.start('serve');
  worker = await world.start('worker');
  await api.post('pause');
});

async function started(title) {
  const issue = await world.openIssue(title);
  await api.post('run', { issue: issue.name });
  await issue.reaches('queued', 'paused');
  return issue;
}

const approvals = (issue, count) =>
  world.eventually(async () => expect((await issue.record()).approvals).toHaveLength(count));

test('run starts an Issue again whose label was removed, or whose workflow was terminated, unknown to its record', async () => {
  const issue = await started('Again');
  expect((await api.post('run', { issue: issue.name, agent: 'pi' })).body.started).toBe(false);
  await issue.unlabel();
  expect((await api.post('run', { issue: issue.name })).body.started).toBe(true);
  await approvals(issue, 2);
  await issue.settles();
  await issue.workflow.terminate();
  expect((await api.post('run', { issue: issue.name })).body.started).toBe(true);
  await approvals(issue, 3);
  expect((await issue.record()).run.state).toBe('active');
});

describe('while the workers are down', () => {
  const issues = {};
  let ended;

  beforeAll(async () => {
    ended = await started('Ended');
    await ended.close();
    await world.wake(ended);
    await ended.ends();
    await worker.stop();
    for (const name of ['edited', 'relabelled', 'untouched']) {
      issues[name] = await world.openIssue(name, { by: 'stranger' });
      await api.post('run', { issue: issues[name].name });
    }
  });

  test('a late wake-up does not blank the status of an Issue that has ended', async () => {
    await world.wake(ended);
    const [view] = (await api.get('status', { issue: ended.name })).body.issues;
    expect(view).toMatchObject({ title: 'Ended', phase: 'stopped', agent: 'codex' });
  });

  test("a grant holds for its text and for Control's label alone", async () => {
    await world.github.as('stranger').edit(SHOP, issues.edited.number, { body: 'Something else' });
    await issues.relabelled.unlabel();
    await issues.relabelled.label('agent', 'triager');
    await world.start('worker');

    await issues.untouched.reaches('queued', 'paused');
    await issues.edited.reaches('needs-you', "The Issue was edited after the API token's holder had approved it.");
    await approvals(issues.relabelled, 1);
    expect(await issues.relabelled.record()).toMatchObject({ approvals: [{ by: 'triager', trusted: false }] });
    expect((await issues.relabelled.record()).run.state).toBe('unapproved');
  });
});

test('a submit that cannot add the label says which Issue it has opened, and its key then starts that one', async () => {
  const task = { repo: SHOP, title: 'Half done', key: 'half' };
  const issue = api.expectIssue(SHOP);
  world.github.failOnce('POST /repos/{owner}/{repo}/issues/{issue_number}/labels', 500);
  const { status, body } = await api.post('submit', task);
  expect({ status, body }).toEqual({
    status: 502,
    body: { error: expect.stringContaining(`${issue.name} is open, but was not started`) },
  });
  expect((await api.post('submit', task)).body).toMatchObject({ issue: issue.name, created: false });
  await issue.reaches('queued', 'paused');
});
