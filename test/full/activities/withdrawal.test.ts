import { useActivities } from '../../activities/rig.ts';
import { opened, project } from '../../world/pulls.ts';
import { done, gate, run, turns } from '../../world/scripts.ts';
import { continuesOnNewBranch, expectClean, maintainerOf } from '../../world/withdrawals.ts';

const world = useActivities({
  repos: { 'acme/early': project(), 'acme/auto': project('merge: auto\nrequired_checks: [ci]') },
});

test('work whose base commit is withdrawn during its session is replayed, with no session, before any check', async () => {
  const person = await maintainerOf(world, 'early');
  await person.leak();
  const finishing = gate(done('Did the work.'));
  const agent = turns([run('echo 1 > work'), finishing], [run('ls > seen'), done()]);
  const issue = await world.label('Do the work', { repo: 'acme/early', agent });
  await issue.advanceTo(finishing.reached);
  await person.withdraw();
  const base = await person.commit('.github/control.yaml', 'verify: [test ! -e leak]\n');
  finishing.open();

  expect(await issue.reaches('in-review')).toMatch(/✅ verify: `test ! -e leak`[\s\S]*Sessions: 1 of/);
  expect(issue.git('log', '-1', '--format=%P', issue.branch)).toBe(base);
  expect(issue.pulls).toMatchObject([{ body: expect.stringContaining('Did the work.') }]);

  await issue.comment('/control tell List the files.');
  await issue.reaches('in-review', 'Sessions: 2 of');
  expect(issue.git('show', `${issue.branch}:seen`)).toBe('check.sh\nok-start.sh\nseen\nwork');
  expectClean(issue, issue.branch, person);
});

test('a pull request with a withdrawn commit is not merged; a retry merges only the change, from a new one', async () => {
  const person = await maintainerOf(world, 'auto');
  await person.leak();
  const issue = await opened(world, 'auto');
  await person.withdraw();
  await issue.postStatus('ci', 'success');

  const { headSha, number, body } = await continuesOnNewBranch(issue, person);
  expect(body).toMatch(new RegExp(`${headSha}[^]*Replaces #${issue.pull}[^]*Closes #${issue.number}[^]*Changed work`));
  expect(issue.answers()).toEqual([expect.stringContaining('Do not merge'), expect.stringContaining('continues on')]);
  await issue.postStatus('ci', 'success', headSha);
  expect(await issue.reaches('done')).toContain('Sessions: 1 of');
  expect(issue.written('pull.merged')).toMatchObject([{ number }]);
  expect(issue.git('diff', '--name-only', 'main^', 'main')).toBe('work');
  expectClean(issue, 'main', person);
});
