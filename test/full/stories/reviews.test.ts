import { opened, projects, withPull } from '../../world/pulls.ts';
import { done, gate, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: projects(['shop'], 'merge: auto\nrequired_checks: [ci]'),
  config: { github: { trusted_bots: ['reviewer[bot]'] }, recovery: { heartbeat_timeout: '5s' } },
});
const change = [run('date +%N >> work'), done('Changed it.')];
const replies = ({ repo, pull }) =>
  world.github.threads(repo, pull).map(({ comments }) => comments.slice(1).map(({ body }) => body));

test('one review with 30 inline comments, every webhook sent twice, is one session and one reply each', async () => {
  const heal = world.github.doubleWebhooks();
  const issue = await opened(world, 'shop');
  const first = issue.head();
  const comments = Array.from({ length: 30 }, (_, index) => ({ path: 'work', line: 1, body: `Point ${index}.` }));
  await issue.review('COMMENT', { body: 'POISON', comments: [{ path: 'work', line: 1, body: 'POISON' }] }, 'stranger');
  await issue.review('COMMENT', { comments });
  const second = await issue.movesFrom(first);
  await issue.reaches('in-review', second);
  heal();

  expect(await issue.settles()).toMatchObject({ sessions: 2 });
  const { prompts, raw } = issue.calls.at(-1);
  expect(prompts[1].match(/Point \d+\./g)).toHaveLength(30);
  expect(raw).not.toContain('POISON');
  const fixed = [expect.stringContaining(`Fixed in ${second}`)];
  await world.eventually(() => expect(replies(issue)).toEqual([[], ...comments.map(() => fixed)]));
  expect(issue.answers()).toEqual([]);
  expect(issue.comments).toHaveLength(1);
});

test('changes requested with only a body, or only in resolved threads, are delivered and stop the merge', async () => {
  const issue = await opened(world, 'shop', turns(change, [done('It is right as it is.')]));
  await issue.review('REQUEST_CHANGES', { body: 'Only a body.' });
  await issue.postStatus('ci', 'success');
  await issue.reaches('in-review', 'colleague, who asked for changes');
  expect(issue.calls.at(-1).prompts[1]).toContain('Only a body.');
  expect(issue.answers()).toEqual([expect.stringContaining('declined. It is right as it is.')]);

  const release = world.github.holdWebhooks();
  await issue.review('REQUEST_CHANGES', { comments: [{ path: 'work', line: 1, body: 'In a thread.' }] }, 'maintainer');
  await world.github.as('maintainer').resolveThread(world.github.threads(issue.repo, issue.pull)[0].id);
  await issue.review('APPROVE');
  await release();
  await issue.reaches('in-review', /waits for maintainer, who[\s\S]*Sessions: 3 of/);
  expect(issue.calls.at(-1).prompts[2]).toContain('In a thread.');
  expect(issue.pulls[0].merged).toBe(false);
});

test("a listed bot's feedback counts; a fix with no commit is left for a person, who must act before a merge", async () => {
  world.github.addUser('reviewer[bot]', 'read', { type: 'Bot' });
  const claim = ({ prompts }) => ({
    result: {
      status: 'done',
      summary: '',
      question: null,
      feedback: [{ id: /id: (\S+)\)/.exec(prompts[1])[1], outcome: 'fixed', reason: 'Trust me.' }],
    },
  });
  const issue = await opened(world, 'shop', turns([run('echo 1 > handed'), done()], [claim]));
  await issue.say('This leaks memory.', 'reviewer[bot]');
  await issue.reaches('needs-you', 'left 1 review comment');
  const [answer] = issue.answers();
  expect(answer).toContain('left for a person. The agent called it fixed, but nothing was published.');
  await issue.say(`It said:\n${answer}`, 'reviewer[bot]');
  await issue.postStatus('ci', 'success');
  expect(await issue.settles()).toMatchObject({ phase: 'needs-you', sessions: 2 });

  await issue.review('APPROVE', { body: 'Fine by me.' });
  expect(await issue.reaches('done')).toMatch(/Review feedback: 1 handed[\s\S]*Sessions: 2 of/);
});

test('a review that lands between a push and its confirmation is delivered once', async () => {
  const issue = await world.label('Do the work', { agent: turns(change) });
  const heal = world.github.intercept(async ({ phase, writes }) => {
    if (phase !== 'after' || !writes.some(({ kind }) => kind === 'pull.opened')) return;
    heal();
    await withPull(issue).review('COMMENT', { body: 'Quick, this too.' });
  });
  await world.eventually(() => expect(issue.answers()).toHaveLength(1));
  expect(await issue.settles()).toMatchObject({ sessions: 2 });
  expect(issue.calls.at(-1).prompts.filter((prompt) => prompt.includes('Quick, this too.'))).toHaveLength(1);
});

test('a comment steers the live turn, and is there again when the agent has crashed', async () => {
  const steered = gate(undefined);
  const issue = await opened(world, 'shop', turns(change, [run('sleep 0.2')], [steered], change));
  const first = issue.head();
  await issue.say('First thought.');
  await world.eventually(() => expect(issue.calls.at(-1).prompts).toHaveLength(2));
  await issue.say('Second thought.');
  expect((await steered.reached).prompts[2]).toContain('Second thought.');

  await world.control.kill();
  await world.start();
  await issue.movesFrom(first);
  expect(issue.calls.at(-1).prompts[3]).toMatch(/First thought[\s\S]*Second thought/);
  await world.eventually(() => expect(issue.answers()[0].match(/fixed in/g)).toHaveLength(2));
  expect(await issue.settles()).toMatchObject({ sessions: 2 });
});
