import { generateKeyPairSync, sign } from 'node:crypto';
import { expect, jest, test } from '@jest/globals';
import { createAppAuth } from '@octokit/auth-app';
import { createContract } from '../support/github-contract.ts';
import { Description } from '../support/github-description.ts';
import { git, REPO, refusal, SHOP, useGitHub } from './setting.ts';

const the = useGitHub();
const QUERY = '{ repository(owner: "acme", name: "shop") { nameWithOwner } }';

function keyPair() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { publicKey, privateKey: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() };
}

function jwt(privateKey: string, secondsLeft: number) {
  const now = Math.floor(Date.now() / 1000);
  const parts = [{ alg: 'RS256' }, { iss: 7, iat: now - 60, exp: now + secondsLeft }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
}

test('a token names its user, and an unknown one is refused', async () => {
  const { data, headers } = await the.api.users.getAuthenticated();
  expect(data.login).toBe('control');
  expect(Date.parse(headers.date)).not.toBeNaN();
  expect((await the.api.users.getByUsername({ username: 'acme' })).data.type).toBe('Organization');
  await expect(the.client('token-nobody').repos.get(SHOP)).rejects.toMatchObject(refusal(401, 'Bad credentials'));
  expect((await fetch(`${the.github.url}/repos/${REPO}`)).status).toBe(401);
});

test("an App's signature is checked, and its tokens expire for REST, GraphQL and git", async () => {
  const { github } = the;
  const { publicKey, privateKey } = keyPair();
  github.addApp({ id: 7, slug: 'control', publicKey, tokenLifetimeMs: 600_000 });
  for (const bad of [jwt(keyPair().privateKey, 60), jwt(privateKey, -1), jwt(privateKey, 3600), 'token-admin']) {
    await expect(the.client(bad).apps.getAuthenticated()).rejects.toMatchObject(refusal(401));
  }
  const app = the.client(jwt(privateKey, 500));
  expect((await app.apps.getAuthenticated()).data.slug).toBe('control');
  const installationId = (await app.apps.getRepoInstallation(SHOP)).data.id;
  const auth = createAppAuth({
    appId: 7,
    privateKey,
    installationId,
    request: app.request.defaults({ request: { hook: null } }),
  });
  const { token } = await auth({ type: 'installation' });
  const bot = the.client(token);
  const remote = github.repository(REPO).cloneUrl.replace('//', `//x-access-token:${token}@`);

  await bot.issues.create({ ...SHOP, title: 'A' });
  const { data } = await bot.issues.createComment({ ...SHOP, issue_number: 1, body: 'Hello' });
  expect(data).toMatchObject({ user: { login: 'control[bot]', type: 'Bot' }, performed_via_github_app: { id: 7 } });
  await expect(bot.users.getAuthenticated()).rejects.toMatchObject(refusal(403));
  await bot.graphql(QUERY);
  await git(the.source, 'push', remote, 'HEAD:from-app');

  await github.addRepository('acme/depot', the.source);
  const narrowing = { repositoryNames: ['shop'], permissions: { issues: 'read' } };
  const narrow = the.client((await auth({ type: 'installation', ...narrowing })).token);
  expect((await narrow.issues.listForRepo(SHOP)).data).toHaveLength(1);
  await expect(narrow.issues.create({ ...SHOP, title: 'B' })).rejects.toMatchObject(refusal(403));
  await expect(narrow.repos.get({ ...SHOP, repo: 'depot' })).rejects.toMatchObject(refusal(404));

  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 600_000);
  try {
    await expect(bot.repos.get(SHOP)).rejects.toMatchObject(refusal(401));
    await expect(bot.graphql(QUERY)).rejects.toMatchObject(refusal(401));
    await expect(git(the.source, 'ls-remote', remote)).rejects.toThrow('Authentication failed');
  } finally {
    clock.mockRestore();
  }
});

test('the same API is served under Enterprise paths', async () => {
  const enterprise = the.client('token-control', '/api/v3');
  for (const title of ['A', 'B']) await enterprise.issues.create({ ...SHOP, title });
  expect(await enterprise.paginate(enterprise.issues.listForRepo, { ...SHOP, per_page: 1 })).toHaveLength(2);
  expect(await enterprise.graphql(QUERY)).toEqual({ repository: { nameWithOwner: REPO } });
  expect(the.github.requests().slice(-2)).toMatchObject([
    { path: '/api/v3/repos/acme/shop/issues?per_page=1&page=2' },
    { path: '/api/graphql', route: 'POST /graphql', repo: REPO },
  ]);
});

test('an unchanged answer is a 304 that costs nothing, and quota runs out per caller', async () => {
  const { admin, api, github } = the;
  github.setQuota(2);
  const { headers } = await api.issues.listForRepo(SHOP);
  const again = () => api.issues.listForRepo({ ...SHOP, headers: { 'if-none-match': headers.etag } });
  await expect(again()).rejects.toMatchObject({ status: 304, response: { headers: { 'x-ratelimit-remaining': '1' } } });
  for (const title of ['A', 'B', 'C']) await admin.openIssue(REPO, { title });
  expect((await again()).headers['x-ratelimit-remaining']).toBe('0');

  await expect(again()).rejects.toMatchObject(refusal(403, 'rate limit exceeded'));
  expect((await api.rateLimit.get()).data.resources).toMatchObject({ core: { used: 2 }, graphql: { used: 0 } });
  expect(github.requests().filter(({ counted }) => counted)).toMatchObject([
    { login: 'control' },
    { login: 'control' },
  ]);
  await the.client('token-write').repos.get(SHOP);
  await api.graphql(QUERY);
  await api.graphql(QUERY);
  await expect(api.graphql(QUERY)).rejects.toMatchObject({ errors: [{ type: 'RATE_LIMITED' }] });

  const clock = jest.spyOn(Date, 'now').mockReturnValue(Number(headers['x-ratelimit-reset']) * 1000);
  const renewed = await again().finally(() => clock.mockRestore());
  expect(renewed.headers['x-ratelimit-remaining']).toBe('1');
});

test('a request that GitHub does not describe is refused, and breaks the contract', async () => {
  const { api, github } = the;
  await expect(api.issues.create({ ...SHOP, title: 'A', lables: [] })).rejects.toMatchObject(refusal(422, 'lables'));
  await expect(api.issues.create({ ...SHOP, body: 'No title' })).rejects.toMatchObject(refusal(422, 'title'));
  await expect(api.issues.listForRepo({ ...SHOP, label: 'a', state: 'any' })).rejects.toMatchObject(refusal(422));
  await expect(api.request('GET /repos/acme/shop/isues')).rejects.toMatchObject(refusal(404));
  await expect(api.graphql('{ repository(owner: "a", name: "b") { nam } }')).rejects.toThrow('nam');

  expect(github.writes()).toEqual([]);
  expect(the.claimViolations()).toEqual(
    [
      'unknown request key lables',
      "must have required property 'title'",
      'unknown query parameter label',
      'query parameter state must be equal to one of the allowed values',
      'does not serve this',
      'Cannot query field "nam"',
    ].map((text) => expect.stringContaining(text)),
  );
});

test('every REST route is one that GitHub has', () => {
  const { paths } = new Description().document;
  const unknown = the.github.routes.filter((route) => {
    const [method, template] = route.split(' ');
    return !paths[template]?.[method.toLowerCase()];
  });
  const lfs = ['batch', 'locks', 'upload', 'verify', 'download'].map((name) => `git lfs ${name}`);
  expect(unknown).toEqual(['POST /graphql', 'git advertise', 'git fetch', 'git push', ...lfs]);
});

test('a wrong response or webhook breaks the contract', async () => {
  const { data } = await the.api.repos.get(SHOP);
  const contract = createContract();
  const exchange = {
    kind: 'exchange',
    route: 'GET /repos/{owner}/{repo}',
    method: 'GET',
    path: '/',
    params: SHOP,
    query: {},
  };
  contract.observe({ ...exchange, status: 200, response: data });
  contract.observe({ ...exchange, status: 502, response: {}, injected: true });
  expect(contract.violations).toEqual([]);

  contract.observe({ ...exchange, status: 200, response: { ...data, owner: { ...data.owner, id: null } } });
  contract.observe({ ...exchange, status: 201, response: data });
  contract.observe({ ...exchange, status: 500, response: {} });
  contract.observe({ kind: 'webhook', event: 'issues', action: 'labeled', payload: { action: 'labeled' } });
  contract.observe({ kind: 'webhook', event: 'issues', action: 'tagged', payload: {} });
  expect(contract.violations).toEqual(
    [
      '/owner/id must be integer',
      'never answers 201',
      'status 500',
      "required property 'issue'",
      'no such webhook',
    ].map((text) => expect.stringContaining(text)),
  );
});
