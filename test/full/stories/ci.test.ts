import { opened, project, projects } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: {
    ...projects(['flaky', 'many', 'inherited', 'stubborn', 'cancelled']),
    'acme/late': project('merge: auto\nrequired_checks: [slow]\nignored_checks: [noise]'),
  },
  config: { budget: { repairs: 1 } },
});

test('a job that passes on its one re-run costs no session, and a namesake in another workflow still counts', async () => {
  const issue = await opened(world, 'flaky');
  await issue.check('test', undefined, { workflow: 'Linux' });
  await issue.check('test', 'success', { workflow: 'Windows' });
  await issue.reaches('in-review', 'waits for its checks');
  world.github.dropReplyOnce('POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs');
  await issue.check('test', 'failure', { workflow: 'Linux' });
  await world.eventually(() => expect(issue.written('workflow.rerun')).toHaveLength(1));
  await issue.check('test', 'success', { workflow: 'Linux' });
  expect(await issue.reaches('in-review', 'have passed')).toContain('Sessions: 1 of');
  expect(issue.written('workflow.rerun')).toHaveLength(1);
});

test('of 130 comments and 120 checks, the last ones are read', async () => {
  const issue = await opened(world, 'many');
  const first = issue.head();
  world.github.forbidReruns(issue.repo);
  const heal = world.github.loseWebhooks();
  for (let count = 0; count < 120; count++) {
    // The listing is newest first, so the failure is on its last page.
    await issue.check(`job ${count}`, count === 0 ? 'failure' : 'success', { log: 'The cause.' });
  }
  heal();
  await world.wake(issue);
  const second = await issue.movesFrom(first);
  expect(issue.calls.at(-1).prompts[1]).toContain('### job 0\n\nThe cause.');

  const healAgain = world.github.loseWebhooks();
  for (let count = 0; count < 129; count++) await issue.say(`NOISE ${count}`, 'stranger');
  healAgain();
  await issue.say('The one that matters.');
  await issue.movesFrom(second);
  expect(issue.calls.at(-1).prompts[2]).toContain('The one that matters.');
  expect(issue.calls.at(-1).raw).not.toContain('NOISE');
});

test('a check that is red on the base too starts no session, and the mended base is merged in by git alone', async () => {
  const issue = await opened(world, 'inherited');
  const first = issue.head();
  await issue.postStatus('ci', 'failure', issue.git('rev-parse', 'main'));
  await issue.postStatus('ci', 'failure');
  await issue.reaches('in-review', 'Failing on main too');

  const release = world.github.holdWebhooks();
  const mended = await issue.moveBase('mend', '1\n');
  await issue.postStatus('ci', 'pending', mended);
  await release();
  expect(await issue.settles()).toMatchObject({ phase: 'in-review', sessions: 1, headSha: first });
  await issue.postStatus('ci', 'success', mended);
  const merged = await issue.movesFrom(first);
  expect(issue.git('log', '-1', '--format=%P', merged)).toBe(`${first} ${mended}`);
  expect(await issue.reaches('in-review', merged)).toContain('Sessions: 1 of');
});

test('checks on the old head that a newer push cancelled cause no repair', async () => {
  const issue = await opened(world, 'cancelled');
  const first = issue.head();
  await issue.check('test', undefined);
  await issue.check('lint', undefined);
  await issue.push('theirs', '1\n');
  await issue.check('test', 'cancelled', { sha: first });
  await issue.check('lint', 'failure', { sha: first });
  await issue.movesFrom(first);
  await issue.check('test', 'success');
  expect(await issue.reaches('in-review', `${issue.head().slice(0, 7)} have passed`)).toContain('Sessions: 1 of');
  expect(issue.written('workflow.rerun')).toEqual([]);
});

test('repairs after CI are bounded, and an agent that finds nothing to change hands over', async () => {
  const change = [run('date +%N >> work'), done()];
  const issue = await opened(world, 'stubborn', turns(change, change, [done('The runner is broken.')]));
  const first = issue.head();
  await issue.postStatus('ci', 'failure');
  await issue.movesFrom(first);
  await issue.postStatus('ci', 'error');
  expect(await issue.reaches('needs-you', 'after 1 repair (budget.repairs): ci')).toContain('Sessions: 2 of');

  await issue.say('/control retry');
  expect(await issue.reaches('needs-you', 'found nothing to change')).toContain('The runner is broken.');
  await issue.postStatus('ci', 'success');
  expect(await issue.reaches('in-review', 'have passed')).toContain('Sessions: 3 of');
});

test('a required check that never comes is named after the deadline; when it does come, the merge follows', async () => {
  const issue = await opened(world, 'late');
  await issue.postStatus('noise', 'failure');
  await issue.postStatus('optional', 'pending');
  await issue.reaches('in-review', 'waits for its checks');
  await world.restart({ pull_requests: { checks_deadline: '3s' } });
  await world.wake(issue);
  await issue.reaches('needs-you', 'Required but never reported: slow. Not finished: optional.');

  await issue.postStatus('SLOW', 'success');
  await issue.reaches('needs-you', /\): Not finished: optional/);
  await issue.postStatus('optional', 'success');
  expect(await issue.reaches('done')).toContain('Sessions: 1 of');
});
