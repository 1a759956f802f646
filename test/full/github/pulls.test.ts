import { randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { commit, git, REPO, refusal, SHOP, useGitHub } from '../../github/setting.ts';

const the = useGitHub();
const FIRST = { ...SHOP, pull_number: 1 };

test('a pushed branch becomes one pull request, whose head follows later pushes', async () => {
  const { api, github } = the;
  const clone = await the.clone();
  const open = (head: string) => api.pulls.create({ ...SHOP, title: 'Fix', head, base: 'trunk' });
  await git(clone, 'push', 'origin', 'HEAD:control/issue-1');
  await expect(open('control/issue-1')).rejects.toMatchObject(refusal(422, 'No commits between'));
  await expect(open('missing')).rejects.toMatchObject(refusal(422, '"field":"head"'));

  const first = await commit(clone, 'total.js', 'two\n');
  await git(clone, 'push', 'origin', 'HEAD:control/issue-1');
  expect((await open('acme:control/issue-1')).data).toMatchObject({
    head: { sha: first },
    mergeable: true,
    additions: 1,
  });
  await expect(open('control/issue-1')).rejects.toMatchObject(refusal(422, 'A pull request already exists for'));

  // Past git's 1 MB buffer, the upload is probed for and chunked.
  const second = await commit(clone, 'big.bin', randomBytes(1_200_000));
  await git(clone, 'push', 'origin', 'HEAD:control/issue-1');
  expect((await api.pulls.list({ ...SHOP, head: 'acme:control/issue-1' })).data).toMatchObject([
    { head: { sha: second } },
  ]);
  expect((await api.pulls.list({ ...SHOP, head: 'acme:other' })).data).toEqual([]);
  expect((await api.git.getRef({ ...SHOP, ref: 'heads/control/issue-1' })).data.object.sha).toBe(second);
  expect(await git(clone, 'ls-remote', 'origin', 'refs/pull/1/head')).toContain(second);
  expect(github.writes().at(-1)).toMatchObject({
    kind: 'push',
    actor: 'control',
    before: first,
    sha: second,
    forced: false,
  });
  expect(github.requests().filter(({ route }) => route === 'git push')).toHaveLength(3);

  await git(clone, 'push', '--force', 'origin', `${first}:control/issue-1`);
  expect(github.writes().at(-1)).toMatchObject({ kind: 'push', forced: true });
  await git(clone, 'push', 'origin', ':control/issue-1');
  expect(github.pulls()).toMatchObject([{ state: 'closed', merged: false }]);
});

test('git refuses strangers, readers, pull request refs and whatever the hook refuses', async () => {
  const { github } = the;
  const clone = await the.clone('read');
  const asWriter = github.as('write').gitUrl(REPO);
  await commit(clone, 'total.js', 'two\n');
  await expect(git(clone, 'ls-remote', github.repository(REPO).cloneUrl)).rejects.toThrow('could not read Username');
  await expect(git(clone, 'push', 'origin', 'HEAD')).rejects.toThrow('Must have write access');
  await expect(git(clone, 'push', asWriter, 'HEAD:refs/pull/1/head')).rejects.toThrow('hidden ref');
  await expect(git(clone, 'push', asWriter, ':trunk')).rejects.toThrow('deletion of the current branch');
  const allow = await github.refusePushes(REPO, "it's $(not) allowed");
  await expect(git(clone, 'push', asWriter, 'HEAD')).rejects.toThrow("remote: it's $(not) allowed");
  expect(github.writes()).toEqual([]);
  await allow();
  await git(clone, 'push', asWriter, 'HEAD');
  expect(github.writes()).toMatchObject([{ kind: 'push', actor: 'write', ref: 'refs/heads/trunk' }]);
});

test.each([
  ['merge', 2],
  ['squash', 1],
] as const)('a %s is a real commit, and closes the Issues that are named', async (merge_method, parents) => {
  const { admin, api, github } = the;
  for (const title of ['In the body', 'In a commit', 'In code']) await admin.openIssue(REPO, { title });
  const pull = await the.propose('fix', { body: 'Closes #1, not `fixes #3`', message: 'Resolves acme/shop#2' });
  const request = { ...SHOP, pull_number: pull.number, merge_method };
  const base = await admin.commitFile(REPO, { path: 'other.js', content: 'other\n' });
  await expect(github.as('triage').merge(REPO, pull.number)).rejects.toThrow('403');
  await expect(api.pulls.merge({ ...request, sha: base })).rejects.toMatchObject(refusal(409));

  const { sha } = (await api.pulls.merge({ ...request, sha: pull.head.sha })).data;
  await expect(api.pulls.merge(request)).rejects.toMatchObject(refusal(405));
  const { path } = github.repository(REPO);
  expect((await git(path, 'log', '-1', '--format=%H %P', 'trunk')).split(' ')).toEqual(
    [sha, base, pull.head.sha].slice(0, parents + 1),
  );
  expect(await git(path, 'show', 'trunk:total.js', 'trunk:other.js')).toBe('fix\nother');
  expect(github.issues().map(({ state }) => state)).toEqual(['closed', 'closed', 'open']);
  expect(github.writes().filter(({ kind }) => kind === 'pull.merged')).toMatchObject([{ sha, before: pull.head.sha }]);
  const merged = { ...SHOP, pull_number: pull.number };
  expect((await api.pulls.get(merged)).data).toMatchObject({ merged: true, merge_commit_sha: sha, changed_files: 1 });
  expect((await api.pulls.checkIfMerged(merged)).status).toBe(204);
  await expect(admin.reopen(REPO, pull.number)).rejects.toThrow('422');

  const { repository } = await api.graphql(`{ repository(owner: "acme", name: "shop") { issue(number: 1) {
    closedByPullRequestsReferences(first: 5, includeClosedPrs: true) {
      nodes { number state merged baseRefName mergeCommit { oid } repository { databaseId nameWithOwner } } } } } }`);
  expect(repository.issue.closedByPullRequestsReferences.nodes).toEqual([
    {
      ...{ number: 4, state: 'MERGED', merged: true, baseRefName: 'trunk', mergeCommit: { oid: sha } },
      repository: { databaseId: github.repository(REPO).id, nameWithOwner: REPO },
    },
  ]);
});

test('a merge into another branch closes no Issue', async () => {
  const { admin, api, github } = the;
  await admin.openIssue(REPO, { title: 'A' });
  await admin.createBranch(REPO, 'release');
  await the.propose('fix', { body: 'Closes #1', message: 'Closes #1' });
  await api.pulls.update({ ...SHOP, pull_number: 2, base: 'release' });
  await admin.merge(REPO, 2);
  expect(github.pulls()).toMatchObject([{ base: 'release', merged: true }]);
  expect(github.issue(REPO, 1).state).toBe('open');
});

test('of two merges at once that conflict, one happens', async () => {
  const { admin, api, github } = the;
  await the.propose('left');
  await the.propose('right');
  await Promise.allSettled([admin.merge(REPO, 1), admin.merge(REPO, 2)]);
  const left = github.pulls().filter(({ merged }) => !merged);
  expect(left).toHaveLength(1);
  const { data } = await api.pulls.get({ ...SHOP, pull_number: left[0].number });
  expect(data).toMatchObject({ mergeable: false, mergeable_state: 'dirty' });
});

test('a draft can be labelled, discussed, closed and reopened, but not merged', async () => {
  const { admin, api, github } = the;
  await the.propose('fix');
  await api.pulls.update({ ...FIRST, state: 'closed' });
  await api.pulls.create({ ...SHOP, title: 'Again', head: 'fix', base: 'trunk', draft: true });
  await expect(admin.reopen(REPO, 1)).rejects.toThrow('already exists');
  await admin.label(REPO, 2, 'bug');
  await admin.unlabel(REPO, 2, 'bug');
  await admin.comment(REPO, 2, 'Not yet');
  await admin.close(REPO, 2);
  await api.pulls.update({ ...SHOP, pull_number: 2, state: 'open', title: 'Renamed' });
  await expect(admin.merge(REPO, 2)).rejects.toThrow('still a draft');
  expect(github.pulls()).toMatchObject([{ state: 'closed' }, { state: 'open', title: 'Renamed', draft: true }]);
});

test('pushing a head to its base counts as a merge', async () => {
  await the.propose('fix');
  await git(await the.clone(), 'push', 'origin', 'origin/fix:trunk');
  expect(the.github.pulls()).toMatchObject([{ state: 'closed', merged: true }]);
});

test('a lagging head shows the old commit, which can no longer be merged', async () => {
  const { admin, api, github } = the;
  const { head } = await the.propose('fix');
  const catchUp = github.lagPullHeads();
  const pushed = await admin.commitFile(REPO, { branch: 'fix', path: 'total.js', content: 'later\n' });
  expect((await api.pulls.get(FIRST)).data.head.sha).toBe(head.sha);
  await expect(api.pulls.merge({ ...FIRST, sha: head.sha })).rejects.toMatchObject(refusal(409));
  await catchUp();
  expect((await api.pulls.get(FIRST)).data.head.sha).toBe(pushed);
});

test('reviews and statuses belong to a commit', async () => {
  const { admin, api } = the;
  const { sha } = (await the.propose('fix')).head;
  await expect(api.pulls.createReview({ ...FIRST, event: 'APPROVE' })).rejects.toMatchObject(refusal(422, 'your own'));
  await admin.review(REPO, 1, 'REQUEST_CHANGES', { comments: [{ path: 'total.js', line: 1, body: 'Why?' }] });
  await admin.review(REPO, 1, 'APPROVE');
  expect((await api.pulls.listReviews(FIRST)).data).toMatchObject([
    { state: 'CHANGES_REQUESTED' },
    { state: 'APPROVED', commit_id: sha },
  ]);
  expect((await api.pulls.listReviewComments(FIRST)).data).toMatchObject([{ path: 'total.js', body: 'Why?' }]);

  const combined = async (ref: string) => (await api.repos.getCombinedStatusForRef({ ...SHOP, ref })).data;
  await admin.setStatus(REPO, sha, 'ci', 'failure');
  expect(await combined('fix')).toMatchObject({ state: 'failure', sha });
  await admin.setStatus(REPO, sha, 'CI', 'success');
  expect(await combined(sha)).toMatchObject({ state: 'success', total_count: 1 });
  expect(await combined('trunk')).toMatchObject({ state: 'pending', total_count: 0 });
  expect((await api.repos.listCommitStatusesForRef({ ...SHOP, ref: sha })).data).toMatchObject([
    { state: 'success' },
    { state: 'failure' },
  ]);
});

test('commits, comparisons, files and contents come from git', async () => {
  const { api } = the;
  const clone = await the.clone();
  await git(clone, 'mv', 'total.js', 'sum.js');
  const sha = await commit(clone, 'é b.txt', '++ a\nb\n', 'Rename\n\nAnd add.');
  await git(clone, 'push', 'origin', 'HEAD:a/fix');
  await api.pulls.create({ ...SHOP, title: 'Fix', head: 'a/fix', base: 'trunk' });
  await the.admin.commitFile(REPO, { path: 'docs/a.md', content: 'a' });
  const files = [
    { filename: 'sum.js', previous_filename: 'total.js', status: 'renamed', changes: 0 },
    { filename: 'é b.txt', status: 'added', additions: 2, patch: '@@ -0,0 +1,2 @@\n+++ a\n+b' },
  ];

  expect((await api.pulls.listFiles(FIRST)).data).toMatchObject(files);
  expect((await api.pulls.listCommits(FIRST)).data).toMatchObject([{ sha }]);
  expect((await api.pulls.get({ ...FIRST, mediaType: { format: 'diff' } })).data).toContain('rename to sum.js');
  expect((await api.repos.getCommit({ ...SHOP, ref: 'a/fix' })).data).toMatchObject({
    commit: { message: 'Rename\n\nAnd add.' },
    files,
  });
  expect((await api.repos.getBranch({ ...SHOP, branch: 'a/fix' })).data.commit.sha).toBe(sha);
  const { data } = await api.repos.compareCommitsWithBasehead({ ...SHOP, basehead: 'trunk...a/fix' });
  expect(data).toMatchObject({ status: 'diverged', ahead_by: 1, behind_by: 1, files });
  expect((await api.repos.getContent({ ...SHOP, path: 'é b.txt', ref: sha })).data.content).toBe(btoa('++ a\nb\n'));
  expect((await api.repos.getContent({ ...SHOP, path: 'docs' })).data).toMatchObject([{ path: 'docs/a.md' }]);
  await expect(api.repos.getContent({ ...SHOP, path: 'sum.js' })).rejects.toMatchObject(refusal(404));
  await expect(api.repos.getCommit({ ...SHOP, ref: '--all' })).rejects.toMatchObject(refusal(422));
  await expect(the.admin.commitFile(REPO, { path: '../out', content: '' })).rejects.toThrow('not a valid path');
  await api.git.deleteRef({ ...SHOP, ref: 'heads/a/fix' });
  expect((await api.repos.listBranches(SHOP)).data).toMatchObject([{ name: 'trunk' }]);
});

test('a renamed repository answers under its old name, and a renamed branch takes its pull requests along', async () => {
  const { api, github } = the;
  const owner = the.client('token-admin');
  await the.propose('fix');
  await expect(api.repos.update({ ...SHOP, name: 'store' })).rejects.toMatchObject(refusal(403));
  const { id } = (await owner.repos.update({ ...SHOP, name: 'store' })).data;
  await owner.repos.renameBranch({ ...SHOP, branch: 'trunk', new_name: 'main' });

  expect((await api.repos.get(SHOP)).data).toMatchObject({ id, full_name: 'acme/store', default_branch: 'main' });
  expect(github.requests().slice(-4)).toMatchObject([
    { status: 307 },
    { status: 201 },
    { status: 301 },
    { status: 200, path: `/repositories/${id}` },
  ]);
  expect((await api.repos.getBranch({ ...SHOP, branch: 'trunk' })).data.name).toBe('main');
  expect(github.pulls()).toMatchObject([{ base: 'main', state: 'open' }]);
  expect(await git(await the.clone(), 'branch', '--show-current')).toBe('main');
  await owner.repos.update({ ...SHOP, default_branch: 'fix' });
  expect(await git(await the.clone(), 'branch', '--show-current')).toBe('fix');
});
