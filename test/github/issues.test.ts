import { expect, jest, test } from '@jest/globals';
import { REPO, refusal, SHOP, useGitHub } from './setting.ts';

const the = useGitHub();
const FIRST = { ...SHOP, issue_number: 1 };

test('an Issue keeps who did what, in its events and in the log of writes', async () => {
  const { admin, api, github } = the;
  await github.as('none').openIssue(REPO, { title: 'Wrong total' });
  await admin.label(REPO, 1, 'Agent');
  await admin.label(REPO, 1, 'AGENT');
  await admin.edit(REPO, 1, { title: 'Fix the total' });
  await github.as('triage').unlabel(REPO, 1, 'agent');
  await github.as('none').close(REPO, 1);
  await admin.reopen(REPO, 1);

  expect((await api.issues.listEvents(FIRST)).data).toMatchObject([
    { event: 'labeled', actor: { login: 'admin' }, label: { name: 'Agent' } },
    { event: 'renamed', rename: { from: 'Wrong total', to: 'Fix the total' } },
    { event: 'unlabeled', actor: { login: 'triage' } },
    { event: 'closed', actor: { login: 'none' } },
    { event: 'reopened' },
  ]);
  expect(github.writes().map(({ kind }) => kind)).toEqual([
    ...['issue.opened', 'label.created', 'issue.labeled', 'issue.edited'],
    ...['issue.unlabeled', 'issue.closed', 'issue.reopened'],
  ]);
});

test('permissions decide who may label, edit and close', async () => {
  const { github } = the;
  await github.as('none').openIssue(REPO, { title: 'Mine', labels: ['agent'] });
  expect(github.issue(REPO, 1).labels).toEqual([]);
  await github.as('none').edit(REPO, 1, { body: 'Still mine' });
  await expect(github.as('none').label(REPO, 1, 'agent')).rejects.toThrow('403');
  await expect(github.as('read').label(REPO, 1, 'agent')).rejects.toThrow('403');
  await expect(github.as('read').close(REPO, 1)).rejects.toThrow('403');
  await expect(github.as('triage').edit(REPO, 1, { body: 'Theirs' })).rejects.toThrow('403');
  await github.as('triage').label(REPO, 1, 'agent');
  github.setPermission('read', 'write', REPO);
  await github.as('read').close(REPO, 1);
  expect(github.issue(REPO, 1)).toMatchObject({ body: 'Still mine', labels: ['agent'], state: 'closed' });
});

test('roles are reported under their legacy names too', async () => {
  const ask = async (username: string) =>
    (await the.api.repos.getCollaboratorPermissionLevel({ ...SHOP, username })).data;
  expect(await ask('MAINTAIN')).toMatchObject({ permission: 'write', role_name: 'maintain' });
  expect(await ask('triage')).toMatchObject({ permission: 'read', role_name: 'triage' });
  expect(await ask('none')).toMatchObject({ permission: 'none' });
  await expect(ask('nobody')).rejects.toMatchObject(refusal(404));
});

test("a template labels in a stranger's name", async () => {
  await the.github.openFromTemplate('none', REPO, { title: 'Bug', labels: ['agent'] });
  expect((await the.api.issues.listEvents(FIRST)).data).toMatchObject([{ event: 'labeled', actor: { login: 'none' } }]);
});

test('a label is dated after the edit before it, and the clock then never goes back', async () => {
  const { admin, api } = the;
  await admin.openIssue(REPO, { title: 'A' });
  for (const round of ['1', '2', '3']) {
    await admin.edit(REPO, 1, { title: round });
    await admin.label(REPO, 1, round);
  }
  const times = (await api.issues.listEvents(FIRST)).data.map((event) => Date.parse(event.created_at));
  expect(times).toEqual(times.toSorted());
  for (const edit of [0, 2, 4]) expect(times[edit + 1] - times[edit]).toBeGreaterThanOrEqual(1000);
});

test('a label, a comment, an edit and closing each move an Issue to the top of the recently updated', async () => {
  const { admin, api } = the;
  for (const title of ['A', 'B']) await admin.openIssue(REPO, { title });
  const changes = [
    () => admin.label(REPO, 1, 'bug'),
    () => admin.comment(REPO, 2, 'Hello'),
    () => admin.edit(REPO, 1, { body: 'New' }),
    () => admin.close(REPO, 2),
  ];
  let time = Date.now();
  const clock = jest.spyOn(Date, 'now').mockImplementation(() => time);
  try {
    for (const [index, change] of changes.entries()) {
      time += 60_000;
      await change();
      const query = { ...SHOP, state: 'all', sort: 'updated' } as const;
      expect((await api.issues.listForRepo(query)).data[0].number).toBe((index % 2) + 1);
      expect((await api.issues.listForRepo({ ...query, since: new Date(time).toISOString() })).data).toHaveLength(1);
    }
  } finally {
    clock.mockRestore();
  }
});

test('lists filter, include pull requests, and page', async () => {
  const { admin, api } = the;
  for (const labels of [['agent'], ['agent', 'bug'], []]) await admin.openIssue(REPO, { title: 'A', labels });
  await admin.close(REPO, 1);
  await the.propose('fix');
  await admin.label(REPO, 4, 'agent');
  const numbers = async (query: object) =>
    (await api.paginate(api.issues.listForRepo, { ...SHOP, per_page: 1, ...query })).map((issue) => issue.number);

  expect(await numbers({})).toEqual([4, 3, 2]);
  expect(await numbers({ state: 'all', labels: 'AGENT', direction: 'asc' })).toEqual([1, 2, 4]);
  expect(await numbers({ labels: 'agent,bug' })).toEqual([2]);
  expect((await api.issues.get({ ...SHOP, issue_number: 4 })).data.pull_request).toBeDefined();
});

test('comments can be read, edited and deleted, by those who may', async () => {
  const { admin, api, github } = the;
  await admin.openIssue(REPO, { title: 'A' });
  const comment = { ...SHOP, comment_id: (await api.issues.createComment({ ...FIRST, body: 'one' })).data.id };
  await api.issues.updateComment({ ...comment, body: 'two' });
  await expect(the.client('token-triage').issues.deleteComment(comment)).rejects.toMatchObject(refusal(403));
  expect((await api.issues.getComment(comment)).data).toMatchObject({ body: 'two', user: { login: 'control' } });
  expect((await api.issues.listComments(FIRST)).data).toHaveLength(1);
  expect((await api.issues.listCommentsForRepo(SHOP)).data).toHaveLength(1);
  expect((await api.issues.get(FIRST)).data.comments).toBe(1);
  await api.issues.deleteComment(comment);
  expect(github.comments(REPO, 1)).toEqual([]);
  expect(github.writes().flatMap(({ kind, text }) => (kind.startsWith('comment') ? [text] : []))).toEqual([
    'one',
    'two',
    'two',
  ]);
});

test('a body may hold 65,536 characters and no more', async () => {
  await the.admin.openIssue(REPO, { title: 'A', body: '😀'.repeat(65_536) });
  const body = 'x'.repeat(65_537);
  await expect(the.api.issues.createComment({ ...FIRST, body })).rejects.toMatchObject(refusal(422, 'too long'));
  await expect(the.api.issues.update({ ...FIRST, body })).rejects.toMatchObject(refusal(422, 'too long'));
});

test("a repository's labels are unique in any case, and deleting one takes it off Issues", async () => {
  const { issues } = the.api;
  await issues.createLabel({ ...SHOP, name: 'control:needs-you', color: 'ff0000' });
  await expect(issues.createLabel({ ...SHOP, name: 'Control:Needs-You' })).rejects.toMatchObject(
    refusal(422, 'already_exists'),
  );
  await the.admin.openIssue(REPO, { title: 'A', labels: ['control:needs-you'] });
  await issues.updateLabel({ ...SHOP, name: 'control:needs-you', new_name: 'a/b c' });
  expect((await issues.getLabel({ ...SHOP, name: 'A/B C' })).data.color).toBe('ff0000');
  expect((await issues.listLabelsOnIssue(FIRST)).data).toMatchObject([{ name: 'a/b c' }]);
  await issues.deleteLabel({ ...SHOP, name: 'a/b c' });
  expect((await issues.listLabelsForRepo(SHOP)).data).toEqual([]);
  await expect(issues.removeLabel({ ...FIRST, name: 'a/b c' })).rejects.toMatchObject(refusal(404));
});

test('dependencies are listed both ways, and the summary counts the open ones', async () => {
  const { admin, api } = the;
  await admin.openIssue(REPO, { title: 'Blocked' });
  const blocker = await admin.openIssue(REPO, { title: 'Blocker' });
  await admin.addBlocker(REPO, 1, 2);
  await expect(admin.addBlocker(REPO, 1, 2)).rejects.toThrow('422');
  const summary = async () => (await api.issues.get(FIRST)).data.issue_dependencies_summary;
  expect(await summary()).toMatchObject({ blocked_by: 1, total_blocked_by: 1 });
  await admin.close(REPO, 2);
  expect(await summary()).toMatchObject({ blocked_by: 0, total_blocked_by: 1 });
  expect((await api.issues.listDependenciesBlockedBy(FIRST)).data).toMatchObject([{ number: 2, state: 'closed' }]);
  expect((await api.issues.listDependenciesBlocking({ ...SHOP, issue_number: 2 })).data).toMatchObject([{ number: 1 }]);
  await api.issues.removeDependencyBlockedBy({ ...FIRST, issue_id: blocker.id });
  expect(await summary()).toMatchObject({ total_blocked_by: 0 });
});

test('a transferred Issue redirects, and a deleted one is gone', async () => {
  const { admin, api, github } = the;
  await github.addRepository('acme/depot', the.source);
  await admin.openIssue(REPO, { title: 'Deleted' });
  await admin.openIssue(REPO, { title: 'Moved' });
  await github.deleteIssue(REPO, 1);
  await github.transferIssue(REPO, 2, 'acme/depot', 'admin');

  await expect(api.issues.get(FIRST)).rejects.toMatchObject(refusal(410));
  const { data } = await api.issues.get({ ...SHOP, issue_number: 2 });
  expect(data).toMatchObject({ number: 1, title: 'Moved', repository_url: `${github.url}/repos/acme/depot` });
  expect(github.issues(REPO)).toEqual([]);
});

test('GraphQL tells who edited the body and when, a page at a time', async () => {
  const { admin, api, github } = the;
  github.addUser('tidy[bot]', 'write');
  const query = `query($after: String) { repository(owner: "ACME", name: "shop") { issue(number: 1) {
    body lastEditedAt editor { login __typename }
    userContentEdits(first: 2, after: $after) { pageInfo { hasNextPage endCursor } nodes { editedAt editor { login } } } } } }`;
  const read = async (after?: string) => (await api.graphql(query, { after })).repository.issue;
  const editors = (issue) => issue.userContentEdits.nodes.map((node) => node.editor.login);
  await expect(read()).rejects.toMatchObject({ errors: [{ type: 'NOT_FOUND' }] });
  await github.as('none').openIssue(REPO, { title: 'A', body: 'one' });
  expect(await read()).toMatchObject({ lastEditedAt: null, editor: null, userContentEdits: { nodes: [] } });

  await admin.edit(REPO, 1, { body: 'two' });
  await github.as('tidy[bot]').edit(REPO, 1, { body: 'three' });
  const first = await read();
  expect(first).toMatchObject({ body: 'three', editor: { login: 'tidy', __typename: 'Bot' } });
  expect(first.lastEditedAt).toBe(first.userContentEdits.nodes[0].editedAt);
  expect(editors(first)).toEqual(['tidy', 'admin']);
  const second = await read(first.userContentEdits.pageInfo.endCursor);
  expect(editors(second)).toEqual(['none']);
  expect([first, second].map((page) => page.userContentEdits.pageInfo.hasNextPage)).toEqual([true, false]);
});
