import { useActivities } from '../../activities/rig.ts';
import { eventually } from '../../support/eventually.ts';
import { opened, projects } from '../../world/pulls.ts';

const world = useActivities({
  repos: {
    ...projects(['ruled', 'reviewed', 'updated', 'late'], 'merge: auto\nrequired_checks: [ci]'),
    ...projects(['manual']),
  },
});

async function green(repo) {
  const issue = await opened(world, repo);
  await issue.postStatus('ci', 'success');
  return issue;
}

test('a rule that Control can never meet is named at once, and the merge follows when it has gone', async () => {
  const issue = await green('ruled');
  const { addRuleset, protectBranch } = world.github;
  for (const [add, rules, words] of [
    [addRuleset, { name: 'Signed', signatures: true, approvals: 1 }, /"Require signed commits" \(ruleset "Signed"\)/],
    [addRuleset, { name: 'Frozen', locked: true, mergeQueue: true }, /"Restrict updates" \(ruleset "Frozen"\)/],
    [protectBranch, { signatures: true }, /"Require signed commits" \(classic protection\)/],
    [protectBranch, { pushers: ['colleague'] }, /"Restrict who can push to matching branches"/],
  ]) {
    const remove = add(issue.repo, rules);
    await issue.reaches('needs-you', words);
    remove();
  }

  protectBranch(issue.repo, { pushers: [world.login], approvals: 1, resolveThreads: true });
  await issue.reaches('in-review', '1 approval of');
  await issue.review('APPROVE');
  await issue.reaches('done');
});

test('where a person merges, only a rule that stops them too keeps it from being ready', async () => {
  const issue = await green('manual');
  world.github.addRuleset(issue.repo, { locked: true });
  await issue.reaches('in-review', 'is ready for a person');
  world.github.protectBranch(issue.repo, { signatures: true });
  await issue.reaches('needs-you', 'Require signed commits');
});

test('a block with no sure cause needs a person after the deadline, with the rules that may be it', async () => {
  const issue = await green('late');
  world.github.addRuleset(issue.repo, { name: 'Staging', deployments: ['staging'] });
  await issue.reaches('in-review', /as blocked.*"Require deployments to succeed: staging"/);
  const settings = world.ports.config.pull_requests;
  const before = { ...settings };
  settings.checks_deadline = 1;
  await issue
    .reaches('needs-you', /After 1ms.*"Require deployments to succeed: staging" \(ruleset "Staging"\)/)
    .finally(() => Object.assign(settings, before));
});

describe('an approval that GitHub moves onto a merge of the base', () => {
  async function needingApproval(repo) {
    world.github.addRuleset(`acme/${repo}`, { approvals: 1, requiredChecks: ['ci'], strict: true });
    const issue = await opened(world, repo);
    return Object.assign(issue, { first: issue.head() });
  }
  const shownOn = (issue) => world.github.reviews(issue.repo, issue.pull).map(({ sha }) => sha);

  test('is not one of the new head, and the receipt names the commit that was read', async () => {
    const issue = await needingApproval('reviewed');
    await issue.review('APPROVE');
    await issue.advance();
    await issue.moveBase('other', '1\n');
    const second = await issue.movesFrom(issue.first);
    expect(shownOn(issue)).toEqual([second]);
    await issue.postStatus('ci', 'success');
    await issue.reaches('in-review', `1 approval of ${second.slice(0, 7)}`);

    await issue.review('APPROVE', {}, 'maintainer');
    await issue.reaches('done');
    expect((await issue.status()).receipt.approvals).toEqual([
      { by: 'colleague', sha: issue.first },
      { by: 'maintainer', sha: second },
    ]);
  });

  test('is known by its time, if it came while Control verified the merge', async () => {
    const issue = await needingApproval('updated');
    await issue.moveBase('other', '1\n');
    const { sha } = await issue.advance('publish');
    await issue.review('APPROVE');
    const second = Math.floor(Date.now() / 1000);
    await eventually(() => expect(Math.floor(Date.now() / 1000)).toBeGreaterThan(second));
    await world.run('publish', { issue: issue.ref, sha });
    expect(shownOn(issue)).toEqual([sha]);
    await issue.postStatus('ci', 'success');
    await issue.reaches('in-review', `1 approval of ${sha.slice(0, 7)}`);
    await issue.review('APPROVE');
    await issue.reaches('done');
  });
});
