import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterEach, expect, jest, test } from '@jest/globals';
import { Webhooks } from '@octokit/webhooks';
import { git, REPO, refusal, SHOP, useGitHub } from './setting.ts';

const the = useGitHub();
const OPEN = 'POST /repos/{owner}/{repo}/issues';
const open = (title = 'A') => the.api.issues.create({ ...SHOP, title });
const titles = () => the.github.issues().map(({ title }) => title);

const receivers = [];
afterEach(() => {
  for (const server of receivers.splice(0)) server.close();
});

async function receive(encoding: 'json' | 'form' = 'json') {
  const verifier = new Webhooks({ secret: 'secret' });
  const received = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const signed = await verifier.verify(body, String(request.headers['x-hub-signature-256']));
    const form = request.headers['content-type'] === 'application/x-www-form-urlencoded';
    const payload = JSON.parse(form ? new URLSearchParams(body).get('payload') : body);
    received.push({
      signed,
      form,
      payload,
      event: request.headers['x-github-event'],
      id: request.headers['x-github-delivery'],
    });
    response.writeHead(202).end();
  }).listen(0, '127.0.0.1');
  receivers.push(server);
  await once(server, 'listening');
  the.github.setWebhook({ url: `http://127.0.0.1:${server.address().port}/`, secret: 'secret', encoding });
  return received;
}

test('a dropped reply follows the write, once, and passes played people by', async () => {
  the.github.dropReplyOnce(OPEN);
  await the.admin.openIssue(REPO, { title: 'person' });
  await expect(open('dropped')).rejects.toMatchObject({ status: 500, response: undefined });
  await open('answered');
  expect(titles()).toEqual(['person', 'dropped', 'answered']);
  expect(the.github.requests().map(({ fault }) => fault)).toEqual([undefined, 'drop', undefined]);
});

test('a push whose reply is dropped fails in git and stands on the server', async () => {
  the.github.dropReplyOnce('git push');
  await expect(git(the.source, 'push', the.github.as('control').gitUrl(REPO), 'HEAD:fix')).rejects.toThrow();
  expect(the.github.writes()).toMatchObject([{ kind: 'push', ref: 'refs/heads/fix' }]);
  expect(the.github.requests().filter(({ route }) => route === 'git push')).toHaveLength(1);
});

test('a cut body arrives under a good status', async () => {
  the.github.cutBodyOnce('GET /user');
  const response = await fetch(`${the.github.url}/user`, { headers: { authorization: 'Bearer token-control' } });
  expect(response.status).toBe(200);
  await expect(response.text()).rejects.toThrow('terminated');
});

test('a failure comes before the write or after it, for the login chosen', async () => {
  const { github } = the;
  github.failOnce(OPEN, 503, { login: 'admin' });
  github.failOnce(OPEN, 502, { login: 'control', afterWrite: true });
  await expect(open('written')).rejects.toMatchObject(refusal(502));
  await expect(the.admin.openIssue(REPO, { title: 'refused' })).rejects.toThrow('503');
  expect(titles()).toEqual(['written']);
  github.failOnce('git fetch', 500);
  await expect(the.clone()).rejects.toThrow('500');
  expect(() => github.failOnce('POST /repos/{owner}/{repo}/pull', 500)).toThrow('no route');
});

test.each([403, 429] as const)('a %i rate limit lasts as long as it says', async (status) => {
  const start = Date.now();
  const clock = jest.spyOn(Date, 'now').mockReturnValue(start);
  const waitOf = (seconds: string) => ({ status, response: { headers: { 'retry-after': seconds } } });
  try {
    the.github.rateLimit({ status, retryAfter: 30 });
    await expect(open()).rejects.toMatchObject(waitOf('30'));
    clock.mockReturnValue(start + 29_500);
    await expect(the.api.repos.get(SHOP)).rejects.toMatchObject(waitOf('1'));
    clock.mockReturnValue(start + 30_000);
    await open();
  } finally {
    clock.mockRestore();
  }
  expect(titles()).toEqual(['A']);
});

test('a broken repository fails everywhere, alone, until it heals', async () => {
  const { api, github } = the;
  await github.addRepository('acme/depot', the.source);
  const heal = github.breakRepository(REPO);
  const query = 'query($o: String!, $n: String!) { repository(owner: $o, name: $n) { databaseId } }';
  await expect(open()).rejects.toMatchObject(refusal(500));
  await expect(api.graphql(query, { o: 'acme', n: 'shop' })).rejects.toMatchObject(refusal(500));
  await expect(the.clone()).rejects.toThrow('500');
  await api.graphql(query, { o: 'acme', n: 'depot' });
  heal();
  expect((await open()).status).toBe(201);
});

test('a request waits for its interceptor on both sides of the write, and others do not', async () => {
  const { admin, github } = the;
  const seen = [];
  const heard = [];
  github.onWrite(({ actor }) => heard.push(actor));
  github.intercept(async ({ phase, status, writes }) => {
    await admin.openIssue(REPO, { title: phase });
    seen.push([phase, status, writes.map(({ number }) => number)]);
  });
  await open('intercepted');
  expect(titles()).toEqual(['before', 'intercepted', 'after']);
  expect(heard).toEqual(['admin', 'control', 'admin']);
  expect(seen).toEqual([
    ['before', undefined, []],
    ['after', 201, [2]],
  ]);
});

test('a connection dropped before the handler writes nothing', async () => {
  the.github.intercept(() => 'drop');
  await expect(open()).rejects.toMatchObject({ response: undefined });
  expect(the.github.requests()).toMatchObject([{ route: OPEN, status: 0, counted: false }]);
  expect(titles()).toEqual([]);
});

test.each(['json', 'form'] as const)('webhooks are signed, as %s', async (encoding) => {
  const received = await receive(encoding);
  await open('é & ü');
  await the.github.webhooksSettled();
  const payload = { action: 'opened', issue: { title: 'é & ü' }, sender: { login: 'control' } };
  expect(received).toMatchObject([{ signed: true, form: encoding === 'form', event: 'issues', payload }]);
  expect(the.github.deliveries()).toMatchObject([{ id: received[0].id, status: 202 }]);
});

test('a push to a pull request sends push and synchronize', async () => {
  const before = (await the.propose('fix')).head.sha;
  const received = await receive();
  const after = await the.admin.commitFile(REPO, { branch: 'fix', path: 'total.js', content: 'later' });
  await the.github.webhooksSettled();
  expect(Object.fromEntries(received.map(({ event, payload }) => [event, payload]))).toMatchObject({
    push: { ref: 'refs/heads/fix', before, after },
    pull_request: { action: 'synchronize', before, after, pull_request: { head: { sha: after } } },
  });
});

test('webhooks can be lost, doubled, reordered, delayed and redelivered', async () => {
  const { github } = the;
  const received = await receive();
  const about = (title: string) => (webhook) => webhook.payload.issue.title === title;
  github.loseWebhooks(about('lost'));
  github.doubleWebhooks(about('doubled'));
  // Still waiting when the server closes, which must not wait for it.
  github.interceptWebhooks((webhook) => (about('late')(webhook) ? { delayMs: 3_600_000 } : undefined));
  await open('lost');
  await open('doubled');
  await github.webhooksSettled();
  await open('late');
  const release = github.holdWebhooks();
  await open('first');
  await open('second');
  await release();
  await github.redeliver(github.deliveries()[0]);

  expect(received.map(({ payload }) => payload.issue.title)).toEqual(['doubled', 'doubled', 'second', 'first', 'lost']);
  expect(received[0].id).toBe(received[1].id);
});
