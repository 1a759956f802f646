import { jest } from '@jest/globals';
import { z } from 'zod';
import { readChecks } from '../../adapters/github/checks.ts';
import { DirectClient } from '../../adapters/github/direct-client.ts';
import { readRepository } from '../../adapters/github/repository.ts';
import { RateLimitError } from '../../core/errors.ts';
import { Redactor } from '../../core/redactor.ts';
import { installApp, serviceClient } from './clients.ts';
import { git, REPO, useGitHub } from './setting.ts';

const the = useGitHub();
const MINUTE_MS = 60_000;
const READ = 'GET /repos/{owner}/{repo}';
const tokensMade = () => the.github.requests().filter(({ route }) => route.endsWith('/access_tokens')).length;

function moveClock(ms) {
  const now = Date.now.getMockImplementation?.() ?? Date.now;
  jest.spyOn(Date, 'now').mockImplementation(() => now() + ms);
}
afterEach(() => jest.restoreAllMocks());

describe('a token that GitHub does not know yet', () => {
  const slowApp = () => installApp(the.github, { tokenDelayMs: 400 });

  test('is waited for by a command', async () => {
    const command = new DirectClient(the.github.url, slowApp(), new Redactor());
    expect((await command.request('GET', REPO, '')).data.full_name).toBe(REPO);
  });

  test('is waited for by the service, which asks for no other', async () => {
    const api = serviceClient(the.github, slowApp());
    await Promise.all([1, 2, 3].map(() => readRepository(api)));
    expect(tokensMade()).toBe(1);
  });

  test('is not handed to git', async () => {
    const token = await serviceClient(the.github, slowApp()).token();
    const remote = the.github.repository(REPO).cloneUrl.replace('//', `//x-access-token:${token}@`);
    expect(await git(the.source, 'ls-remote', remote)).toContain('refs/heads/trunk');
  });

  test('is tried again when only some of its servers know it', async () => {
    const app = installApp(the.github);
    the.github.failOnce(READ, 401);
    await new DirectClient(the.github.url, app, new Redactor()).request('GET', REPO, '');
    the.github.failOnce(READ, 401);
    await readRepository(serviceClient(the.github, app));
    expect(tokensMade()).toBe(2);
  });

  test('is given up in the end, after one more', async () => {
    the.github.intercept(({ route }) => {
      if (route !== READ) return;
      moveClock(3000);
      return { status: 401 };
    });
    await expect(readRepository(serviceClient(the.github, installApp(the.github)))).rejects.toThrow('401');
    expect(tokensMade()).toBe(2);
  });
});

test('a token is redacted until a day after it has expired', async () => {
  const redactor = new Redactor();
  const api = serviceClient(the.github, installApp(the.github), redactor);
  const tokens = [await api.token()];
  for (const hours of [24, 2]) {
    expect(redactor.secrets()).toEqual(tokens);
    moveClock(hours * 60 * MINUTE_MS);
    tokens.push(await api.token());
  }
  expect(redactor.secrets()).toEqual(tokens.slice(1));
});

test('a late refusal of an old token does not cost the one that replaced it', async () => {
  const api = serviceClient(the.github, installApp(the.github));
  await api.token();
  moveClock(MINUTE_MS);
  const [arrived, replaced] = [Promise.withResolvers(), Promise.withResolvers()];
  const heal = the.github.intercept(() => {
    heal();
    arrived.resolve();
    return replaced.promise;
  });
  const slow = readRepository(api);
  await arrived.promise;
  the.github.failOnce(READ, 401);
  await readRepository(api);
  replaced.resolve({ status: 401 });
  await slow;
  expect(tokensMade()).toBe(2);
});

test('an App pays for an unchanged page once with each token, which it keeps for 50 minutes', async () => {
  const api = serviceClient(the.github, installApp(the.github));
  const paid = [];
  for (const minutes of [0, 1, 48, 2, 1]) {
    moveClock(minutes * MINUTE_MS);
    await readRepository(api);
    paid.push(the.github.requests().at(-1).counted);
  }
  expect(paid).toEqual([true, false, false, true, false]);
});

test("both of GraphQL's errors for a spent quota are waited out", async () => {
  the.github.setQuota(0, 600);
  const query = 'query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { databaseId } }';
  // The second host is the one that hears RATE_LIMIT.
  for (const api of [1, 2].map(() => serviceClient(the.github, { token: 'token-control' }))) {
    const error = await api.query(query, {}, z.unknown()).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RateLimitError);
    expect(error.waitMs).toBeGreaterThan(5 * MINUTE_MS);
  }
});

test("a fine-grained token reads only a public repository's checks, and is told what to use instead", async () => {
  await the.github.addRepository('acme/open', the.source, { private: false });
  await the.github.addRepository('acme/closed', the.source, { private: true });
  const api = serviceClient(the.github, { token: the.github.addFineGrainedToken('control', { statuses: 'read' }) });
  expect(await readChecks(api.at('acme/open'), 'trunk')).toMatchObject({ checks: [] });
  expect((await readChecks(api.at('acme/closed'), 'trunk')).unreadable).toMatch(
    /fine-grained token cannot.*GitHub App or a classic token/,
  );
});
