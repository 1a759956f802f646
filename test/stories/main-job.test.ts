import { opened, project } from '../world/pulls.ts';
import { asks, done, FIX, gate, run, shop, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const world = useWorld({
  repos: {
    [SHOP]: shop('verify: [sh check.sh]\ninstructions: Prefer small changes.\n'),
    'acme/story': project('merge: auto\n', { 'tests/old.test.js': 'old\n' }),
  },
  // Names on GitHub ignore case.
  config: { repos: ['ACME/Shop', 'acme/story'], pull_requests: { checks_grace: '1h' } },
  webhooks: 'form',
});
// An admin's token could bypass every rule, so it is the one to test with.
beforeAll(() => world.github.setPermission(world.login, 'admin'));
afterAll(() => expect(world.github.writes().filter(({ bypassed }) => bypassed)).toEqual([]));

test('Codex takes a labelled Issue to one verified pull request, on the newest commit, and its merge ends the workflow', async () => {
  const newest = await world.github.as('colleague').commitFile(SHOP, { path: 'NEWS', content: 'Fresh\n' });
  const issue = await world.label('Fix the total');
  const comment = await issue.reaches('in-review');

  const [pull, ...others] = issue.pulls;
  expect(others).toEqual([]);
  expect(pull).toMatchObject({ title: 'Fix the total', head: issue.branch, base: 'main', state: 'open' });
  expect(pull.body).toContain(`Closes #${issue.number}`);
  expect(pull.body).toContain('The total now adds.');
  expect(issue.git('rev-parse', `${pull.headSha}^`)).toBe(newest);
  expect(issue.changedFiles()).toEqual(['total.sh']);

  expect(comment).toContain(`clean checkout of ${pull.headSha}:\n- ✅ verify: \`sh check.sh\` passed`);
  expect(comment).toContain('Tokens: 240 of 20,000,000 · Sessions: 1 of 40 · Cost: $0.0008 of $25.00');
  expect(comment).toContain(issue.workflowId);
  expect(issue.comments).toHaveLength(1);
  expect(issue.calls[0]).toMatchObject({ agent: 'codex', model: 'gpt-6.2-sol' });
  expect(issue.calls[0].prompts[0]).toMatch(/Prefer small changes[\s\S]*Fix the total\n\nThe total should be 3/);
  expect(await issue.workflow.query('status')).toMatchObject({
    issue: issue.name,
    phase: 'in-review',
    pullRequest: pull.htmlUrl,
    tokens: 240,
    sessions: 1,
  });
  const { searchAttributes } = await issue.workflow.describe();
  expect(searchAttributes).toMatchObject({ Repo: [SHOP], Issue: [issue.name], Phase: ['in-review'], Agent: ['codex'] });

  await issue.merge();
  await issue.reaches('done');
  expect(await issue.ends()).toMatchObject({ phase: 'done' });
});

test("the workflow's history shows how each step ended", async () => {
  const prints = (total) => [run(`echo 'echo ${total}' > total.sh`), done()];
  const issue = await world.label('Print the total', { agent: turns(prints(2), prints(3)) });
  await issue.reaches('in-review');

  const ends = (await issue.workflow.fetchHistory()).events
    .flatMap((event) => event.activityTaskCompletedEventAttributes?.result?.payloads ?? [])
    .map(({ data }) => JSON.parse(Buffer.from(data).toString()))
    .filter(({ ended }) => ended && !ended.startsWith('status-'));
  expect(ends).toEqual([
    { ended: 'checks-failed', summary: expect.stringMatching(/sh check.sh.* failed with exit code 1/) },
    { ended: 'checks-passed', summary: '1 command passed.' },
    { ended: 'published', summary: expect.stringContaining(`pull request ${issue.pulls[0].number}`) },
  ]);
});

test('a message during a turn reaches it, with no second session, and a question holds no slot', async () => {
  const working = gate(run('true'));
  const issue = await world.label('Fix the total', {
    agent: turns([working, run('sleep 0.2')], [asks('Which currency?')]),
  });
  await working.reached;
  await issue.workflow.signal('tell', 'Keep the file name.');
  working.open();
  expect(await issue.reaches('needs-you', 'has a question')).toContain('Sessions: 1 of');
  expect(issue.calls.at(-1).prompts.at(-1)).toContain('Keep the file name.');
  expect((await world.queue()).running).toEqual([]);
});

test('label, red CI, repair, review, repair, approval, merge and receipt, with Codex and then Pi', async () => {
  world.github.addRuleset('acme/story', { requiredChecks: ['test'], approvals: 1, mergeMethods: ['merge'] });
  const answer = ({ prompts }) => {
    const [rename, rewrite] = [...prompts.at(-1).matchAll(/\(id: (inline-\d+)\)/g)].map(([, id]) => id);
    const feedback = [
      { id: rename, outcome: 'fixed', reason: 'Renamed.' },
      { id: rewrite, outcome: 'declined', reason: 'Out of scope.' },
    ];
    return { result: { status: 'done', summary: 'Answered.', feedback } };
  };
  const agent = turns(
    [run('echo 1 > work; echo new > tests/old.test.js'), done('First.')],
    [run('echo 2 > work'), done()],
  );
  const issue = await opened(world, 'story', agent);
  const first = issue.head();
  await issue.reaches('in-review', 'waits for its checks');
  expect((await world.queue()).running).toEqual([]);

  const log = `${'2026-01-01T00:00:00.0000000Z installing\n'.repeat(5000)}work must be 2\n##[error]Exit code 1\nCleaning up\n`;
  await issue.check('test', 'failure', { log });
  await world.eventually(() => expect(issue.written('workflow.rerun')).toHaveLength(1));
  expect(await issue.settles()).toMatchObject({ phase: 'in-review', sessions: 1 });
  await issue.check('test', 'failure', { log });
  const second = await issue.movesFrom(first);
  const repair = issue.calls.at(-1).prompts;
  expect(repair).toHaveLength(2);
  expect(repair[1]).toContain('installing\nwork must be 2\n##[error]Exit code 1');
  expect(repair[1]).not.toMatch(/Cleaning up|2026-01-01/);
  expect(repair[1].length).toBeLessThan(5000);

  await issue.check('test', 'success');
  await issue.reaches('in-review', /blocked|approval/);
  issue.script = turns([run('echo 3 > work'), answer]);
  await issue.label('agent:pi');
  await issue.settles();
  const comments = [
    { path: 'work', line: 1, body: 'Rename this.' },
    { path: 'work', line: 1, body: 'Rewrite it all.' },
  ];
  await issue.review('REQUEST_CHANGES', { comments });
  const third = await issue.movesFrom(second);
  expect(issue.calls.at(-1)).toMatchObject({
    agent: 'pi',
    prompts: [expect.stringMatching(/Do the work[\s\S]*On work, line 1[\s\S]*Rename this/)],
  });
  await issue.check('test', 'success');
  await issue.reaches('in-review', 'colleague, who asked for changes');
  expect(world.github.threads(issue.repo, issue.pull).map(({ comments }) => comments.slice(1))).toMatchObject([
    [{ body: expect.stringContaining(`Fixed in ${third}.\n\nRenamed.`) }],
    [{ body: expect.stringContaining('has changed nothing for this.\n\nOut of scope.') }],
  ]);

  await issue.review('APPROVE');
  const comment = await issue.reaches('done', 'Delivery receipt');
  const { mergeCommitSha } = issue.pulls[0];
  expect(issue.written('pull.merged')).toMatchObject([{ actor: world.login, before: third, name: 'merge' }]);
  expect(issue.written('push').filter(({ forced }) => forced)).toEqual([]);
  expect(world.github.branchSha(issue.repo, issue.branch)).toBeUndefined();
  expect(comment).toContain('⚠️ It changed 1 existing test file: `tests/old.test.js` (edited)');
  expect(issue.pulls[0].body).toMatch(new RegExp(`${third}[^]*Answered\\.`));

  await issue.check('deploy', 'failure', { sha: mergeCommitSha });
  await issue.reaches('done', 'Checks have failed on it: deploy');
  expect((await issue.ends()).receipt).toMatchObject({
    approval: { by: 'maintainer', title: 'Do the work' },
    ...{
      baseSha: issue.git('rev-parse', 'main^'),
      headSha: third,
      mergeSha: mergeCommitSha,
      onBase: true,
      mergedTreeVerified: true,
    },
    commands: [{ command: 'sh check.sh', passed: true }],
    headChecks: { outcome: 'passed', checks: [{ name: 'test', state: 'passed' }] },
    approvals: [{ by: 'colleague', sha: third }],
    feedback: { fixed: 1, declined: 1, handed: 0, open: 0 },
    ...{ agent: 'pi', model: 'gpt-6.2-sol', sessions: 3, tokens: 720, costUsd: 0.0024 },
  });
  expect(JSON.parse(/```text\n([\s\S]*)\n```/.exec(comment)[1])).toMatchObject({ headSha: third, sessions: 3 });
}, 240_000);

test('lost and cut replies, and doubled webhooks, still give one push, one pull request and one comment', async () => {
  const heal = world.github.doubleWebhooks();
  world.github.dropReplyOnce('POST /repos/{owner}/{repo}/pulls');
  world.github.dropReplyOnce('POST /repos/{owner}/{repo}/issues/{issue_number}/comments');
  world.github.dropReplyOnce('git push');
  world.github.cutBodyOnce('GET /repos/{owner}/{repo}/pulls');
  world.github.cutBodyOnce('GET /repos/{owner}/{repo}/issues/{issue_number}/comments');
  const since = Date.now();
  const issue = await world.label('Fix the total & the 100% + more', {
    agent: turns([run(`${FIX}; echo 1 > more`), done()]),
  });
  expect(await issue.reaches('in-review')).toContain('Sessions: 1 of');
  heal();

  expect(world.github.requests().filter(({ fault }) => fault)).toHaveLength(5);
  const own = world.github.writes().filter(({ actor, at }) => actor === world.login && at >= since);
  expect(
    ['push', 'pull.opened', 'comment.created'].map((made) => own.filter(({ kind }) => kind === made).length),
  ).toEqual([1, 1, 1]);
});

test('a blocker that is added later takes the Issue out of the queue, and closing it puts the Issue back', async () => {
  await world.scheduler.signal('pause');
  const [issue, blocker] = [await world.label('Queued first'), await world.openIssue('An afterthought')];
  await issue.reaches('queued', 'paused');
  await world.github.as('maintainer').addBlocker(SHOP, issue.number, blocker.number);
  await issue.reaches('blocked');
  await world.eventually(async () => expect(await world.scheduler.query('place', issue.workflowId)).toBeNull());
  expect(await world.queue()).toMatchObject({ running: [], waiting: 0 });

  await blocker.close();
  await issue.reaches('queued');
  await issue.unlabel();
  await issue.ends();
  await world.scheduler.signal('resume');
});
