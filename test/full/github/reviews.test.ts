import { expect, jest, test } from '@jest/globals';
import { REPO, refusal, SHOP, useGitHub } from '../../github/setting.ts';

const the = useGitHub();
const FIRST = { ...SHOP, pull_number: 1 };
const on = (line: number) => ({ path: 'total.js', line, body: `About line ${line}` });
const push = (...lines) =>
  the.admin.commitFile(REPO, { branch: 'fix', path: 'total.js', content: `${lines.join('\n')}\n` });

test('a reply joins its thread, inside an empty review', async () => {
  const { admin, api, github } = the;
  await the.propose('fix');
  await push('a', 'b', 'c');
  const review = await admin.review(REPO, 1, 'COMMENT', { comments: [on(2), on(3)] });
  const [root] = github.threads(REPO, 1)[0].comments;
  const reply = await github.as('control').reply(REPO, 1, root.id, 'Fixed');
  await expect(admin.reply(REPO, 1, reply.id, 'Thanks')).rejects.toThrow('422');
  await expect(admin.reply(REPO, 1, 7, 'Thanks')).rejects.toThrow('404');

  const [, wrapper] = github.reviews(REPO, 1);
  expect(wrapper).toMatchObject({ author: 'control', state: 'COMMENTED', body: '' });
  expect(await api.paginate(api.pulls.listReviewComments, { ...FIRST, per_page: 2 })).toMatchObject([
    { id: root.id, line: 2, pull_request_review_id: review.id, diff_hunk: '@@ -1 +1,3 @@\n-one\n+a\n+b' },
    { line: 3 },
    { id: reply.id, line: 2, in_reply_to_id: root.id, pull_request_review_id: wrapper.id, body: 'Fixed' },
  ]);
  expect(the.webhookNames().slice(-2)).toEqual([
    'pull_request_review.submitted',
    'pull_request_review_comment.created',
  ]);
  expect(github.writes().at(-1)).toMatchObject({ kind: 'review.replied', id: reply.id, text: 'Fixed' });
});

test('an inline comment follows its line, and loses it when the line changes', async () => {
  const { admin, api, github } = the;
  await the.propose('fix');
  await push(...'abcdefghij');
  await admin.review(REPO, 1, 'COMMENT', { comments: [on(1), on(2), on(3), on(10)] });
  await push(...'aXYcdefghij');
  expect(github.threads(REPO, 1).map(({ line }) => line)).toEqual([1, null, 4, 11]);
  const [, outdated] = (await api.pulls.listReviewComments(FIRST)).data;
  expect([outdated.line, outdated.original_line]).toEqual([undefined, 2]);
  await admin.reply(REPO, 1, outdated.id, 'Gone');
  expect(the.webhooks.at(-1).payload.comment).toMatchObject({ line: null, in_reply_to_id: outdated.id });
});

test('threads are paged, resolved and unresolved over GraphQL', async () => {
  const { admin, api, github } = the;
  await the.propose('fix');
  await admin.review(REPO, 1, 'COMMENT', { comments: [on(1), on(1)] });
  const [first, second] = github.threads(REPO, 1);
  const read = async (after?: string) => {
    const query = `query($after: String) { repository(owner: "acme", name: "shop") { pullRequest(number: 1) {
      reviewThreads(first: 1, after: $after) { pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 5) { nodes { databaseId } } } } } } }`;
    return (await api.graphql(query, { after })).repository.pullRequest.reviewThreads;
  };
  await expect(github.as('read').resolveThread(second.id)).rejects.toThrow('FORBIDDEN');
  await expect(admin.resolveThread('PRRT_0')).rejects.toThrow('NOT_FOUND');
  await admin.resolveThread(second.id);
  await admin.resolveThread(second.id);

  const { nodes, pageInfo } = await read();
  expect(nodes).toEqual([
    { id: first.id, isResolved: false, comments: { nodes: [{ databaseId: first.comments[0].id }] } },
  ]);
  expect(await read(pageInfo.endCursor)).toMatchObject({
    nodes: [{ isResolved: true }],
    pageInfo: { hasNextPage: false },
  });
  await admin.unresolveThread(second.id);
  expect(github.threads(REPO, 1)[1].resolved).toBe(false);
  expect(the.webhookNames().filter((name) => name.includes('thread'))).toEqual([
    'pull_request_review_thread.resolved',
    'pull_request_review_thread.unresolved',
  ]);
});

test('a writer dismisses a verdict, once', async () => {
  const { admin, api, github } = the;
  await the.propose('fix');
  const { id } = await admin.review(REPO, 1, 'REQUEST_CHANGES', { body: 'No' });
  await expect(github.as('triage').dismissReview(REPO, 1, id)).rejects.toThrow('403');
  const dismiss = () => api.pulls.dismissReview({ ...FIRST, review_id: id, message: 'Settled' });
  expect((await dismiss()).data.state).toBe('DISMISSED');
  await expect(dismiss()).rejects.toMatchObject(refusal(422));
  expect(the.webhookNames().at(-1)).toBe('pull_request_review.dismissed');
});

test('a conversation comment on a pull request is announced as an Issue comment', async () => {
  await the.propose('fix');
  await the.admin.comment(REPO, 1, 'Nearly');
  expect(the.webhooks.at(-1)).toMatchObject({ event: 'issue_comment', payload: { issue: { pull_request: {} } } });
  expect((await the.api.issues.listComments({ ...SHOP, issue_number: 1 })).data).toMatchObject([{ body: 'Nearly' }]);
});

test("reviews and comments move a pull request's time, and checks and statuses do not", async () => {
  const { admin, api, github } = the;
  const { head } = await the.propose('fix');
  const clock = jest.spyOn(Date, 'now');
  let time = Date.now();
  async function moves(act) {
    const before = (await api.pulls.get(FIRST)).data.updated_at;
    time += 60_000;
    clock.mockReturnValue(time);
    await act();
    return (await api.pulls.get(FIRST)).data.updated_at !== before;
  }
  try {
    expect(await moves(() => admin.review(REPO, 1, 'APPROVE'))).toBe(true);
    expect(await moves(() => admin.comment(REPO, 1, 'Good'))).toBe(true);
    expect(await moves(() => admin.setStatus(REPO, head.sha, 'ci', 'success'))).toBe(false);
    expect(await moves(() => github.reportCheck(REPO, head.sha, { name: 'test' }))).toBe(false);
  } finally {
    clock.mockRestore();
  }
});
