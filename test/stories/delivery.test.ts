import { opened, project } from '../world/pulls.ts';
import { done, run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const AUTO = 'merge: auto\n';
const world = useWorld({
  repos: {
    'acme/story': project(AUTO, { 'tests/old.test.js': 'old\n' }),
  },
  config: { pull_requests: { checks_grace: '1h' } },
});
// An admin's token could bypass every rule, so it is the one to test with.
beforeAll(() => world.github.setPermission(world.login, 'admin'));
afterAll(() => expect(world.github.writes().filter(({ bypassed }) => bypassed)).toEqual([]));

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
  expect(issue.answers()).toEqual([
    expect.stringMatching(new RegExp(`@colleague[^]*fixed in ${third}. Renamed.\n.*declined. Out of scope.`)),
  ]);

  await issue.review('APPROVE');
  const comment = await issue.reaches('done', 'Delivery receipt');
  const { mergeCommitSha } = issue.pulls[0];
  expect(issue.written('pull.merged')).toMatchObject([{ actor: world.login, before: third, name: 'merge' }]);
  expect(issue.written('push').filter(({ forced }) => forced)).toEqual([]);
  expect(world.github.branchSha(issue.repo, issue.branch)).toBeUndefined();
  expect(comment).toContain('⚠️ It changed 1 existing test file: `tests/old.test.js` (edited)');
  expect(issue.pulls[0].body).toMatch(new RegExp(`First\\.[^]*${third}`));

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
    ...{ agent: 'pi', model: 'gpt-5.5', sessions: 3, tokens: 720, costUsd: 0.0066 },
  });
  expect(JSON.parse(/```text\n([\s\S]*)\n```/.exec(comment)[1])).toMatchObject({ headSha: third, sessions: 3 });
}, 240_000);
