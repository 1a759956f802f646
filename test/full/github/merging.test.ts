import { expect, test } from '@jest/globals';
import { commit, git, REPO, refusal, SHOP, useGitHub } from '../../github/setting.ts';

const the = useGitHub();
const FIRST = { ...SHOP, pull_number: 1 };
const TRUNK = { ...SHOP, branch: 'trunk' };
const state = async () => (await the.api.pulls.get(FIRST)).data.mergeable_state;
const merge = (merge_method = 'squash') => the.api.pulls.merge({ ...FIRST, merge_method });
const merges = () => the.github.writes().filter(({ kind }) => kind === 'pull.merged');

async function readiness(number = 1) {
  const { repository } = await the.api.graphql(`{ repository(owner: "acme", name: "shop") {
    pullRequest(number: ${number}) { id headRefOid reviewDecision mergeStateStatus
      isInMergeQueue isMergeQueueEnabled mergeQueueEntry { state position } } } }`);
  return repository.pullRequest;
}

test('rulesets and classic protection are each shown in their own place', async () => {
  const { api, github } = the;
  const owner = the.client('token-admin');
  await expect(owner.repos.getBranchProtection(TRUNK)).rejects.toMatchObject(refusal(404, 'not protected'));
  github.protectBranch(REPO, { requiredChecks: ['classic'], strict: true, approvals: 2 });
  const remove = github.addRuleset(REPO, {
    ...{ requiredChecks: ['any', { context: 'test', app: 'github-actions' }], strict: true },
    ...{ approvals: 1, resolveThreads: true, mergeMethods: ['squash'], mergeQueue: true, linearHistory: true },
  });

  const required_status_checks = [{ context: 'any' }, { context: 'test', integration_id: 15368 }];
  expect((await api.repos.getBranchRules(TRUNK)).data).toMatchObject([
    { parameters: { required_status_checks, strict_required_status_checks_policy: true } },
    { parameters: { required_approving_review_count: 1, allowed_merge_methods: ['squash'] } },
    { type: 'merge_queue', parameters: { merge_method: 'SQUASH' } },
    { type: 'required_linear_history' },
  ]);
  expect((await api.repos.getBranchRules({ ...SHOP, branch: 'a/b' })).data).toEqual([]);
  expect((await api.repos.getBranch(TRUNK)).data).toMatchObject({
    protected: true,
    protection: { required_status_checks: { contexts: ['classic'], checks: [{ context: 'classic', app_id: null }] } },
  });
  await expect(api.repos.getBranchProtection(TRUNK)).rejects.toMatchObject(refusal(404, 'Not Found'));
  expect((await owner.repos.getBranchProtection(TRUNK)).data).toMatchObject({
    required_status_checks: { strict: true },
    required_pull_request_reviews: { required_approving_review_count: 2 },
  });
  remove();
  expect((await api.repos.getBranchRules(TRUNK)).data).toEqual([]);
  github.hideRules(REPO);
  await expect(api.repos.getBranchRules(TRUNK)).rejects.toMatchObject(refusal(403, 'Upgrade'));
});

test('a required check must pass in both systems, from the right App, on an up-to-date head', async () => {
  const { admin, api, github } = the;
  const { sha } = (await the.propose('fix')).head;
  github.addRuleset(REPO, { requiredChecks: [{ context: 'test', app: 'github-actions' }] });
  await github.reportCheck(REPO, sha, { name: 'test', app: 'impostor', conclusion: 'success' });
  await expect(merge()).rejects.toMatchObject(refusal(405, '"test" is expected'));
  await github.reportCheck(REPO, sha, { name: 'test', conclusion: 'failure' });
  expect(await state()).toBe('blocked');
  await github.reportCheck(REPO, sha, { name: 'test', conclusion: 'skipped', newSuite: true });
  expect(await state()).toBe('clean');
  await admin.setStatus(REPO, sha, 'test', 'pending');
  expect(await state()).toBe('unstable');
  const unprotect = github.protectBranch(REPO, { requiredChecks: ['test'], strict: true });
  expect(await state()).toBe('blocked');
  await admin.setStatus(REPO, sha, 'test', 'success');
  await admin.commitFile(REPO, { path: 'other.js', content: 'other\n' });
  expect(await state()).toBe('behind');
  await expect(merge()).rejects.toMatchObject(refusal(405, 'not up to date'));
  unprotect();

  const heal = github.delayMergeability(REPO);
  expect((await api.pulls.get(FIRST)).data).toMatchObject({ mergeable: null, mergeable_state: 'unknown' });
  heal();
  expect(await readiness()).toMatchObject({ mergeStateStatus: 'CLEAN', reviewDecision: null, headRefOid: sha });
  await admin.merge(REPO, 1);
  expect(merges().map(({ bypassed }) => bypassed)).toEqual([undefined]);
});

test("only a writer's latest verdict counts, and a push makes an approval stale", async () => {
  const { admin, github } = the;
  const decision = async () => (await readiness()).reviewDecision;
  await the.propose('fix');
  github.addRuleset(REPO, { approvals: 1, dismissStaleReviews: true, resolveThreads: true });
  await github.as('read').review(REPO, 1, 'APPROVE');
  expect(await decision()).toBe('REVIEW_REQUIRED');
  await github.as('write').review(REPO, 1, 'APPROVE');
  await admin.review(REPO, 1, 'REQUEST_CHANGES', { comments: [{ path: 'total.js', line: 1, body: 'Why?' }] });
  await admin.review(REPO, 1, 'COMMENT', { body: 'Still no' });
  await expect(merge()).rejects.toMatchObject(refusal(405, 'Changes were requested'));
  await admin.review(REPO, 1, 'APPROVE');
  expect(await readiness()).toMatchObject({ reviewDecision: 'APPROVED', mergeStateStatus: 'BLOCKED' });
  await admin.resolveThread(github.threads(REPO, 1)[0].id);
  expect(await state()).toBe('clean');
  await admin.commitFile(REPO, { branch: 'fix', path: 'more.js', content: 'more\n' });
  expect(await decision()).toBe('REVIEW_REQUIRED');
});

test.each([
  [{ requiredChecks: ['test'] }, 'is expected'],
  [{ approvals: 1 }, 'approving reviews'],
  [{ mergeMethods: ['squash'] }, 'Merge commits are not allowed'],
  [{ linearHistory: true }, 'Merge commits are not allowed'],
  [{ mergeQueue: true }, 'merge queue'],
])('the rule %j stops a writer, and an admin is logged as bypassing it', async (rules, reason) => {
  await the.propose('fix');
  the.github.addRuleset(REPO, rules);
  await expect(merge('merge')).rejects.toMatchObject(refusal(405, reason));
  await the.admin.merge(REPO, 1);
  expect(merges()).toMatchObject([{ actor: 'admin', name: 'merge', bypassed: true }]);
});

test("the repository's settings bind an admin too, and a rebase replays each commit", async () => {
  const { admin, api, github } = the;
  const clone = await the.clone();
  await commit(clone, 'total.js', 'two\n', 'Second');
  await commit(clone, 'total.js', 'three\n', 'Third');
  await git(clone, 'push', 'origin', 'HEAD:fix');
  await api.pulls.create({ ...SHOP, title: 'Fix', head: 'fix', base: 'trunk' });
  const base = await admin.commitFile(REPO, { path: 'other.js', content: 'other\n' });
  github.configureRepository(REPO, { allow_merge_commit: false, delete_branch_on_merge: true });
  await expect(admin.merge(REPO, 1)).rejects.toThrow('Merge commits are not allowed on this repository');
  await expect(merge('rebase')).rejects.toMatchObject(refusal(405, 'Rebase merges'));
  const { data } = await the.client('token-admin').repos.update({ ...SHOP, allow_rebase_merge: true });
  expect(data).toMatchObject({ allow_merge_commit: false, allow_squash_merge: true, allow_rebase_merge: true });

  const { sha } = (await merge('rebase')).data;
  const { path } = github.repository(REPO);
  expect(github.branchSha(REPO, 'trunk')).toBe(sha);
  expect(await git(path, 'log', '--format=%an: %s', `${base}..trunk`)).toBe('Test: Third\nTest: Second');
  expect(await git(path, 'show', 'trunk:total.js', 'trunk:other.js')).toBe('three\nother');
  await expect(api.git.deleteRef({ ...SHOP, ref: 'heads/fix' })).rejects.toMatchObject(refusal(422, 'does not exist'));
});

test('a branch that settled a conflict in a merge commit cannot be rebased', async () => {
  const { admin, github } = the;
  github.configureRepository(REPO, { allow_rebase_merge: true });
  await the.propose('fix');
  await admin.commitFile(REPO, { path: 'total.js', content: 'theirs\n' });
  const clone = await the.clone();
  await git(clone, 'merge', '--strategy=ours', '--no-edit', 'origin/fix');
  await git(clone, 'push', 'origin', 'HEAD:fix');
  await expect(merge('rebase')).rejects.toMatchObject(refusal(405, "can't be rebased"));
  expect((await merge('merge')).data.merged).toBe(true);
});

test('the merge queue takes only an accepted head, and merges when told to', async () => {
  const { admin, github } = the;
  const control = github.as('control');
  const { sha } = (await the.propose('fix')).head;
  await the.propose('next', { path: 'next.js' });
  await expect(control.enqueue(REPO, 1)).rejects.toThrow('No merge queue');
  github.addRuleset(REPO, { mergeQueue: true, approvals: 1 });
  await expect(admin.enqueue(REPO, 1)).rejects.toThrow('approving reviews');
  for (const number of [1, 2]) await admin.review(REPO, number, 'APPROVE');
  await expect(control.enqueue(REPO, 1, 'f'.repeat(40))).rejects.toThrow('Head branch was modified');
  await expect(github.as('triage').enqueue(REPO, 1)).rejects.toThrow('FORBIDDEN');
  await expect(github.mergeQueued(REPO, 1)).rejects.toThrow('not in a merge queue');
  await control.enqueue(REPO, 2);
  await control.enqueue(REPO, 1, sha);
  await expect(control.enqueue(REPO, 1, sha)).rejects.toThrow('already in the queue');
  expect(await readiness()).toMatchObject({
    ...{ isMergeQueueEnabled: true, isInMergeQueue: true },
    mergeQueueEntry: { state: 'QUEUED', position: 2 },
  });

  const merged = await github.mergeQueued(REPO, 2);
  expect(github.branchSha(REPO, 'trunk')).toBe(merged);
  expect(merges()).toMatchObject([{ number: 2, name: 'squash', actor: 'github-merge-queue[bot]' }]);
  expect(github.mergeQueue(REPO)).toEqual([1]);
});

test('a pull request leaves the queue when ejected, dequeued, pushed to or closed', async () => {
  const { admin, github } = the;
  await the.propose('fix');
  github.addRuleset(REPO, { mergeQueue: true });
  for (const leave of [
    () => github.ejectQueued(REPO, 1),
    () => admin.dequeue(REPO, 1),
    () => admin.commitFile(REPO, { branch: 'fix', path: 'more.js', content: 'more\n' }),
    () => admin.close(REPO, 1),
  ]) {
    await admin.enqueue(REPO, 1);
    await leave();
    expect(await readiness()).toMatchObject({ isInMergeQueue: false, mergeQueueEntry: null });
  }
  await expect(admin.dequeue(REPO, 1)).rejects.toThrow('not in the queue');
  const reasons = the.webhooks.filter(({ action }) => action === 'dequeued').map(({ payload }) => payload.reason);
  expect(reasons).toEqual(['CI_FAILURE', 'MANUAL', 'UNKNOWN_REMOVAL_REASON', 'MANUAL']);
  expect(the.webhookNames().filter((name) => name === 'pull_request.enqueued')).toHaveLength(4);
});
