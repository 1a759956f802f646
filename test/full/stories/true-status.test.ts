import { range } from 'es-toolkit';
import { Operator } from '../../world/operator.ts';
import { asks, done, FIX, gate, never, run, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const world = useWorld({
  config: { limits: { sessions: 1 }, discovery: { every: '2s' }, recovery: { checkpoint_every: '1h' } },
});
const api = new Operator(world);
const statusOf = async ({ name }) => (await api.get('status', { issue: name })).body.issues[0];
const explain = async ({ name }) => (await api.get('explain', { issue: name })).body;

test('nothing is working while the queue is paused, and the comments follow the pause', async () => {
  await api.post('pause');
  const issues = [];
  for (const index of range(6)) issues.push(await world.label(`Waits ${index}`, { agent: never }));
  const phases = new Set();
  await world.eventually(async () => {
    const { issues: listed } = (await api.get('status')).body;
    for (const { phase } of listed) phases.add(phase);
    expect(listed.filter(({ place }) => place)).toHaveLength(6);
  });
  expect([...phases]).toEqual(['queued']);
  const [first, ...waiting] = issues;
  for (const issue of issues) await issue.reaches('queued', 'paused');

  await api.post('resume');
  await first.reaches('working');
  for (const issue of waiting) await issue.reaches('queued', 'limits.sessions');
  await api.post('pause');
  for (const issue of waiting) await issue.reaches('queued', 'paused');

  for (const issue of issues) await issue.close();
  for (const issue of issues) await issue.ends();
  await api.post('resume');
});

test('a message is kept while the model thinks, and no longer once the agent has it in mid-turn', async () => {
  const [thinks, finishes] = [gate(run(FIX)), gate(done())];
  // Pi reads a message only after a command, and Control passes it on at its next tick, so Pi idles until then.
  const issue = await world.label('Steered', {
    labels: ['agent:pi'],
    agent: turns([thinks, run('sleep 0.2')], [finishes]),
  });
  await thinks.reached;
  await api.post('tell', { issue: issue.name, text: 'Round half up' });
  await issue.reaches('working', '1 message is kept');
  expect((await explain(issue)).kept).toEqual([{ by: "the API token's holder", text: 'Round half up' }]);

  thinks.open();
  expect((await finishes.reached).raw).toContain('Round half up');
  await world.eventually(() => expect(issue.statusComments[0]).not.toContain('is kept'));
  expect(await statusOf(issue)).not.toHaveProperty('keptMessages');
  finishes.open();
  await issue.reaches('in-review');
  await issue.close();
});

test('an Issue that only waits says that GitHub cannot be reached, until it can', async () => {
  const issue = await world.label('Idle');
  await issue.reaches('in-review', 'ready for a person');
  const { reason } = await issue.settles();

  const heal = world.github.breakRepository(SHOP);
  await world.eventually(async () => expect((await statusOf(issue)).reason).toContain('out of reach'));
  expect((await explain(issue)).reason).toContain('out of reach');
  await api.post('tell', { issue: issue.name, text: 'Later' });
  await world.eventually(async () => expect((await statusOf(issue)).keptMessages).toBe(1));
  heal();
  await world.eventually(async () => expect(await statusOf(issue)).toMatchObject({ reason, sessions: 2 }));
  await issue.close();
});

test('a diff is of the work as it is now, long before a checkpoint is due', async () => {
  const edited = gate(done());
  const issue = await world.label('Edits', { agent: turns([run(FIX), edited]) });
  await edited.reached;
  await world.eventually(async () =>
    expect((await api.get('diff', { issue: issue.name })).body).toMatchObject({
      source: 'workspace',
      files: [{ path: 'total.sh' }],
    }),
  );
  await issue.close();
  await issue.ends();
});

test.each([
  ['a commit', done(), 'verify', 'in-review'],
  ['a question', asks('Which?'), undefined, 'needs-you'],
])('a session that ends with %s while GitHub is down is no longer working', async (_, result, nextStep, after) => {
  const finishes = gate(result);
  const issue = await world.label('Ends', { agent: turns([run(FIX), finishes]) });
  await finishes.reached;
  await issue.reaches('working');
  const heal = world.github.breakRepository(SHOP);
  try {
    // A wake-up that is still unanswered holds the next step back. Left to the polls, there may or may not be one.
    await world.wake(issue);
    await world.eventually(async () => expect((await issue.status()).reason).toMatch(/answered 500|out of reach/));
    finishes.open();
    const { next } = await world.temporal.workflow.getHandle(`${issue.workflowId}-session-1`).result();
    expect(next?.step.name).toBe(nextStep);
    await world.eventually(async () => expect((await statusOf(issue)).phase).toBe('queued'));
  } finally {
    heal();
  }
  await issue.reaches(after);
  await issue.close();
});

test('the timeline has the terminate of a session, and each of the Issue', async () => {
  const issue = await world.label('Terminated', { agent: turns([never]) });
  await issue.reaches('working');
  const terminates = (count) =>
    world.eventually(async () =>
      expect((await explain(issue)).timeline.filter(({ isFailure }) => isFailure)).toHaveLength(count),
    );
  await world.temporal.workflow.getHandle(`${issue.workflowId}-session-1`).terminate();
  await terminates(1);
  for (const count of [2, 3]) {
    await issue.workflow.terminate();
    await terminates(count);
    const { workflow } = (await issue.record()).run;
    await api.post('retry', { issue: issue.name });
    await world.eventually(async () => expect((await issue.record()).run.workflow).not.toBe(workflow));
    await issue.settles();
    await terminates(count);
  }
  await issue.close();
});
