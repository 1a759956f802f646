import { jest } from '@jest/globals';
import { useActivities } from '../../activities/rig.ts';
import { opened, project, projects, writes } from '../../world/pulls.ts';

afterEach(() => jest.restoreAllMocks());

describe('the App that init makes', () => {
  const world = useActivities({
    app: { tokenDelayMs: 1500 },
    repos: { 'acme/auto': project('merge: auto\nrequired_checks: [test]'), ...projects(['idle']) },
  });
  const own = () => world.github.requests().filter(({ person }) => !person);

  test('re-runs a job, reads its log, answers a review, merges and deletes the branch, and is never forbidden', async () => {
    const issue = await opened(world, 'auto');
    const first = issue.head();
    await issue.check('test', 'failure');
    await world.eventually(() => expect(issue.written('workflow.rerun')).toHaveLength(1));
    await issue.check('test', 'failure', { log: 'The cause.' });
    const second = await issue.movesFrom(first);
    expect(issue.calls.at(-1).prompts.at(-1)).toContain('The cause.');

    await issue.say('Once more, please.');
    await issue.movesFrom(second);
    await issue.check('test', 'success');
    await issue.reaches('done');
    expect(issue.answers()).toHaveLength(1);
    expect(issue.git('branch', '--list', issue.branch)).toBe('');
    expect(own().filter(({ status }) => status === 403)).toEqual([]);
  });

  test('pays for one idle poll with each token', async () => {
    await opened(world, 'idle');
    async function costOfPoll() {
      const before = own().length;
      await world.run('sweep', 'acme/idle');
      return own()
        .slice(before)
        .filter(({ counted }) => counted).length;
    }
    await costOfPoll();
    expect(await costOfPoll()).toBe(0);

    const now = Date.now;
    jest.spyOn(Date, 'now').mockImplementation(() => now() + 50 * 60_000);
    const [repository, agents, base, pull] = [4, 2, 1, 5];
    expect([await costOfPoll(), await costOfPoll()]).toEqual([repository + agents + base + pull, 0]);
  });
});

describe('with a token', () => {
  const world = useActivities({ repos: projects(['no-pulls']) });

  test('a repository whose pull requests are off is still polled, and its Issue says so and keeps the work', async () => {
    const repo = 'acme/no-pulls';
    world.github.configureRepository(repo, { has_pull_requests: false });
    const issue = await world.label('Do it', { repo, agent: writes('work') });
    expect(await world.run('sweep', repo)).toBe(1);
    await issue.reaches('needs-you', 'settings turn them off');

    world.github.configureRepository(repo, { has_pull_requests: true });
    await issue.comment('/control retry');
    await issue.reaches('in-review', 'Sessions: 1 of');
  });
});

describe('with a fine-grained token', () => {
  const world = useActivities(({ github }) => {
    github.addUser('control-account', 'write');
    const permissions = {
      contents: 'write',
      issues: 'write',
      pull_requests: 'write',
      statuses: 'read',
      actions: 'write',
    };
    const GITHUB_TOKEN = github.addFineGrainedToken('control-account', permissions);
    return { env: { GITHUB_TOKEN }, repos: projects(['closed'], 'merge: auto') };
  });

  test('nothing is merged, and the Issue names the token as the cause', async () => {
    const issue = await opened(world, 'closed');
    await issue.advance();
    expect(issue.statusComments[0]).toMatch(/fine-grained token cannot .* GitHub App or a classic token\./);
    expect(issue.pulls).toMatchObject([{ state: 'open' }]);
  });
});
