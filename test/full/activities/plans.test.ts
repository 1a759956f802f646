import { useActivities } from '../../activities/rig.ts';
import { project, projects } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';

const world = useActivities({
  repos: {
    ...projects(['shop']),
    'acme/always': project('plan: always\n'),
    'acme/material': project('plan: material\n'),
  },
});
const EDIT = run('date +%N >> work');
const plans = (paths, summary = 'One **small** edit.') => ({
  result: {
    status: 'plan',
    summary,
    paths,
    goal: 'It adds',
    constraints: ['No new file'],
    bet: 'A plus does it',
    steps: ['Edit', 'Test'],
  },
});
const PLAN_FIRST = ['plan-first', 'agent'];
const posted = (issue, kind) => issue.comments.filter((body) => body.startsWith(`<!-- agent-control:${kind} `));

test.each(['codex', 'pi'])(
  '%s writes nothing until its revised plan is approved, and goes on in the same conversation',
  async (agent) => {
    const script = turns(
      [run('echo early > early'), plans(['work', 'early'])],
      [plans(['work'], 'Only one file.')],
      [EDIT, done()],
    );
    const issue = await world.label('Add', { labels: ['plan-first', `agent:${agent}`], agent: script });
    await issue.reaches('needs-you', '`/control approve plan`');
    expect(issue.calls.at(-1).outputs[0]).toContain('Read-only file system');
    expect(posted(issue, 'plan')).toEqual([
      expect.stringMatching(
        /One \*\*small\*\* edit[\s\S]*Goal:\*\* It adds[\s\S]*No new file[\s\S]*A plus[\s\S]*1\. Edit\n2\. Test[\s\S]*`work`, `early`/,
      ),
    ]);

    await issue.comment('/control retry');
    await issue.comment('Leave out the second file.');
    await issue.reaches('needs-you', 'The plan waits');
    expect([posted(issue, 'refusal').length, posted(issue, 'plan')[1], issue.pulls]).toEqual([
      1,
      expect.stringContaining('version 2'),
      [],
    ]);

    await issue.comment('/control approve plan', 'colleague');
    await issue.reaches('in-review', 'version 2, approved by colleague');
    expect([issue.calls.at(-1).prompts.length, issue.changedFiles()]).toEqual([3, ['work']]);
  },
);

test('a change outside the approved paths goes back once, and then needs a person', async () => {
  const script = turns([plans(['work'])], [run('echo 1 > work; echo 1 > stray'), done()], [done()]);
  const issue = await world.label('Add', { repo: 'acme/always', agent: script });
  await issue.reaches('needs-you', 'The plan waits');
  await issue.comment('/control approve plan');
  await issue.reaches('needs-you', 'outside the approved plan: stray');
  expect([issue.calls.at(-1).prompts[2], issue.pulls]).toEqual([
    expect.stringContaining('outside the approved plan: stray'),
    [],
  ]);
  await issue.comment('/control allow stray');
  await issue.reaches('in-review');
});

test("a material change's plan is challenged before a person sees it, and a routine change needs none", async () => {
  const findings = [{ title: 'It forgets the tests', evidence: 'No test is among its paths.' }];
  const agent = (call) =>
    call.prompts[0].includes('challenger of a plan')
      ? { result: { status: 'done', summary: 'Risky.', findings } }
      : plans(['work']);
  const issue = await world.label('Add', { repo: 'acme/material', labels: ['material', 'agent'], agent });
  await issue.reaches('needs-you', 'The plan waits');
  expect(issue.calls.map((call) => call.agent)).toEqual(['codex', 'pi']);
  expect(issue.calls[1].prompts[0]).toContain('A plus does it');
  expect(posted(issue, 'plan')).toEqual([expect.stringMatching(/by pi: 1 finding[\s\S]*It forgets the tests/)]);

  const routine = await world.label('Add', { repo: 'acme/material', agent: turns([EDIT, done()]) });
  await routine.reaches('in-review');
  expect(routine.calls[0].prompts[0]).toContain('A large change needs a plan');
});

test('a question about the plan is answered, and the same plan can then be approved', async () => {
  const issue = await world.label('Add', {
    labels: PLAN_FIRST,
    agent: turns([plans(['work'])], [done('Because it is small.')], [EDIT, done()]),
  });
  await issue.reaches('needs-you');
  await issue.comment('Why only one file?');
  await issue.reaches('needs-you', 'The plan waits');
  expect([posted(issue, 'plan').length, posted(issue, 'answer')]).toEqual([
    1,
    [expect.stringContaining('Because it is small.')],
  ]);
  await issue.comment('/control approve plan');
  await issue.reaches('in-review');
});

test.each([
  ['How does it add', ['agent'], 'answer'],
  ['How does it add?', ['agent'], 'done'],
  ['How does it add', PLAN_FIRST, 'done'],
])('%j with the labels %j and the status %s is answered, and ends', async (title, labels, status) => {
  const agent = turns(
    [{ result: { status, summary: 'See `check.sh`.' } }],
    [{ result: { status: 'answer', summary: 'Yes.' } }],
  );
  const issue = await world.label(title, { labels, agent });
  expect(await issue.ends()).toMatchObject({ phase: 'done', pullRequest: null });
  expect(posted(issue, 'answer')).toEqual([expect.stringContaining('See `check.sh`.')]);

  await issue.comment('And is that tested?');
  await issue.relabel();
  await issue.ends();
  expect([posted(issue, 'answer').length, issue.calls.at(-1).prompts[1]]).toEqual([
    2,
    expect.stringContaining('And is that tested?'),
  ]);
});

test('a change that turns out material with no plan is kept, and waits for one', async () => {
  const author = turns([run('seq 600 > work'), done()], [plans(['work'])], [done()]);
  const agent = (call) => (call.prompts[0].includes('challenger of a plan') ? done() : author(call));
  const issue = await world.label('Add', { repo: 'acme/material', agent });
  await issue.reaches('needs-you', 'The plan waits');
  expect(issue.pulls).toEqual([]);
  await issue.comment('/control approve plan');
  await issue.advance('challenge');
  expect(issue.changedFiles()).toEqual(['work']);
});
