import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { mapValues } from 'es-toolkit';
import { startScriptedModel } from '../../simulator/model/scripted-model.ts';
import { MODEL_KEY, NODE_PROJECT, useFirstRun } from '../first-run/setting.ts';
import { freePort } from '../support/ports.ts';

const the = useFirstRun();
const repos = ['acme/shop'];
beforeAll(() => the.addRepository('acme/shop', { '.github/control.yaml': 'verify: [git log]' }));

test('a configuration that does not load is exit 2, with its line', async () => {
  the.shell.write('control.yaml', 'repos: [acme/shop]\nlimits: { sessions: many }');
  expect(await the.doctor()).toMatchObject({
    code: 2,
    found: {
      git: expect.stringMatching(/^ok/),
      configuration: expect.stringContaining('control.yaml:2: limits.sessions'),
    },
  });
});

test('with everything wrong at once, each failure is reported with its fix, and no secret is shown', async () => {
  const port = await freePort();
  const stranger = createServer((_request, response) => response.end('hello')).listen(port, '127.0.0.1');
  await once(stranger, 'listening');
  const PATH = the.shell.pathWithoutBubblewrap;
  const fake = (name, script) =>
    writeFileSync(join(the.shell.dir, 'bin', name), `#!/bin/sh\n${script}`, { mode: 0o755 });
  fake('git', 'echo git version 2.9.1');
  fake('temporal', 'echo broken >&2; exit 1');
  const endpoint = (key_env, url = the.model.url) => ({ url, api: 'openai-responses', key_env });
  const endpoints = {
    good: endpoint('OPENAI_API_KEY'),
    wrong: endpoint('WRONG'),
    unset: endpoint('UNSET'),
    down: endpoint('OPENAI_API_KEY', `http://127.0.0.1:${await freePort()}/v1`),
  };
  await the.configure({
    repos,
    endpoints,
    agents: Object.fromEntries(
      Object.keys(endpoints).map((name) => [name, { kind: 'pi', model: 'm', endpoint: name }]),
    ),
    github: { webhook_secret_file: 'lost' },
    temporal: { port, ui_port: await freePort() },
    listen: { webhooks: `127.0.0.1:${await freePort()}`, api: `127.0.0.1:${port}` },
    notify: { chat: { format: 'slack', url_env: 'CHAT_URL' } },
    sources: { alerts: { repo: 'acme/shop', secret_env: 'ALERTS' } },
    data_dir: 'control.yaml/data',
  });
  const endRefusing = the.github.intercept(() => ({ status: 401 }));
  const { code, found, output } = await the
    .doctor({ PATH, CHAT_URL: `http://127.0.0.1:${port}/wrong-key-in-url`, WRONG: 'wrong-key-77c1' })
    .finally(() => {
      stranger.close();
      endRefusing();
    });

  expect(code).toBe(1);
  const patterns = {
    git: /^fail: 2.9.1 is too old \| Install git/,
    secrets: /^fail: .*lost/,
    notify: /^ok: the secrets of chat are set$/,
    sources: /^fail: .*set ALERTS/,
    data_dir: /^fail: .*\| Set data_dir/,
    temporal: /^fail: .*broken \| Install the Temporal CLI/,
    'temporal ports': /^fail: .*another program \| .*temporal.port/,
    'listen.webhooks': /^ok/,
    'listen.api': /^fail: .*another program \| .*listen.api/,
    sandbox: /^fail: .*uid map.* \| .*user namespaces/,
    pi: /^warn: Not tried/,
    'endpoint good': /^ok/,
    'endpoint wrong': /^fail: .*401.* \| Put a valid key in WRONG/,
    'endpoint unset': /^fail: .*set UNSET/,
    'endpoint down': /^fail: .*cannot be reached.* \| Check endpoints.down.url/,
    github: /^fail: .*401.* \| The token is wrong/,
    'acme/shop': /^warn: Not tried/,
  };
  for (const [name, pattern] of Object.entries(patterns)) expect(found[name]).toMatch(pattern);
  expect(output).not.toMatch(new RegExp(`token-control|wrong-key|${MODEL_KEY}`));
});

test('one tiny call for each agent finds a wrong model, a wrong URL and an empty account', async () => {
  const model = await startScriptedModel({ key: MODEL_KEY, script: () => ({ say: 'No' }) });
  model.serveOnly(['gpt-5.5']);
  const broke = await startScriptedModel({ key: MODEL_KEY, script: () => ({ say: 'No' }) });
  broke.outage({ kind: 'no-credit', inStream: 'first' });
  const urls = { good: model.url, bare: model.url.replace('/v1', ''), site: model.siteUrl, broke: broke.url };
  const agent = (endpoint, name = 'gpt-5.5') => ({ kind: 'pi', model: name, endpoint });
  await the.configure({
    repos,
    endpoints: mapValues(urls, (url) => ({ url, api: 'openai-responses', key_env: 'OPENAI_API_KEY' })),
    agents: { ...mapValues(urls, (_url, name) => agent(name)), typo: agent('good', 'gtp-5.5') },
  });
  const { code, failed, found } = await the.doctor().finally(() => Promise.all([model.close(), broke.close()]));

  expect(code).toBe(1);
  expect(failed).toEqual(['agent typo', 'endpoint bare', 'endpoint site', 'endpoint broke']);
  expect(found['agent good']).toBe('ok: the model gpt-5.5 answers');
  expect(found['agent typo']).toMatch(/gtp-5.5.*does not exist.* \| Correct agents.typo.model/);
  expect(found['endpoint bare']).toMatch(/HTTP 404.* \| Check endpoints.bare.url, which usually ends in \/v1/);
  expect(found['endpoint site']).toMatch(/a web page.* \| Check endpoints.site.url/);
  expect(found['endpoint broke']).toMatch(/exceeded your current quota.* \| Add credit/);
  expect([model.checks.length, model.calls.length, broke.refusals.length]).toEqual([1, 0, 1]);
});

test("each repository gets its own verdict on the token's access and on its policy", async () => {
  const files = {
    'acme/broken': { '.github/control.yaml': 'verify: make' },
    'acme/leaky': { '.github/control.yaml': 'verify: [echo token-control]' },
  };
  const names = ['acme/readonly', 'acme/narrow', 'acme/bare', ...Object.keys(files)];
  for (const name of names) await the.addRepository(name, files[name]);
  the.github.setPermission('control', 'read', 'acme/readonly');
  // As a fine-grained token would be: its user may push, but the token may not.
  const end = the.github.intercept(({ repo, route }) =>
    repo === 'acme/narrow' && /check-runs|git advertise/.test(route) ? { status: 403 } : undefined,
  );
  the.model.outage({ status: 429, message: `No quota for ${MODEL_KEY}` });
  await the.configure({ repos: ['acme/typo', ...names], temporal: { address: `127.0.0.1:${await freePort()}` } });
  const { failed, found, output } = await the.doctor().finally(() => {
    end();
    the.model.outage(undefined);
  });

  expect(failed).toEqual([
    'temporal',
    'endpoint openai',
    'acme/typo',
    'acme/readonly',
    'acme/narrow',
    'acme/broken policy',
  ]);
  expect(found.temporal).toContain('Cannot reach Temporal');
  expect(found['endpoint openai']).toMatch(/No quota.*\| Wait/);
  expect(found['acme/typo']).toMatch(/404.*\| Check the name/);
  expect(found['acme/readonly']).toMatch(/no write access \| Give/);
  expect(found['acme/narrow']).toMatch(/lacks contents: write, checks: read \| .*classic token/);
  expect(found['acme/bare policy']).toMatch(/^warn: .*nothing is checked/);
  expect(found['acme/broken policy']).toContain('.github/control.yaml:1: verify');
  expect(found['acme/leaky policy']).toBe('ok: verify runs echo [secret]');
  expect(output).not.toContain(MODEL_KEY);
});

test('an App that lacks a permission is told which, and where to accept it', async () => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  the.github.addApp({ id: 7, slug: 'narrow', publicKey, permissions: { pull_requests: 'read' } });
  mkdirSync(join(the.shell.dir, 'keys'));
  the.shell.write('keys/app.pem', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  await the.configure({ repos, github: { app_id: 7, private_key_file: 'keys/app.pem' } });
  const { failed, found } = await the.doctor();

  expect(failed).toEqual(['acme/shop']);
  expect(found.github).toContain('narrow[bot]');
  expect(found['acme/shop']).toMatch(/lacks pull_requests: write \| .*\/settings\/installations\/\d+/);
});

describe('it runs what a verification would', () => {
  const policy = (text, more = {}) => ({ '.github/control.yaml': text, 'package.json': '{}', ...more });
  const files = {
    'acme/whole': policy(`install: [echo 1 > ~/installed]
setup: [cat ~/installed]
services: { clock: { run: "touch /tmp/up; sleep 600", ready: test -e /tmp/up } }
verify: [test -e /tmp/up, { run: echo token-control, paths: [api] }]`),
    'acme/offline': policy(`install: ['curl -fsS https://packages.example.com/left']\nverify: [git log]`),
    'acme/toolless': policy('verify: ["false", env bazelisk-missing test]'),
    'acme/building': policy('install: [cat main.js]\nverify: [git log]', { 'main.js': '' }),
    'acme/red': policy('verify: ["echo 1 test fails; false"]'),
    'acme/stale': policy('setup: [echo new > package.json]\nverify: [git log]'),
  };
  beforeAll(async () => {
    for (const [name, each] of Object.entries(files)) await the.addRepository(name, each);
  });
  beforeEach(() => the.configure({ repos: Object.keys(files) }));

  test('with progress, and names each cause with its remedy', async () => {
    const { failed, found, output } = await the.doctor();
    expect(failed).toEqual(['acme/offline checkout', 'acme/toolless checkout', 'acme/building checkout']);
    expect(found['acme/whole checkout']).toMatch(/^ok: on main .*: install, setup, service, verify$/);
    expect(found['acme/offline checkout']).toMatch(/\| Refused, as not in sandbox.allow_hosts: packages.example.com/);
    expect(found['acme/toolless checkout']).toMatch(/\| The sandbox has no bazelisk-missing.*PATH/);
    expect(found['acme/building checkout']).toMatch(/main.js: No such file.*\| .*move it to `setup`/s);
    expect(found['acme/red checkout']).toMatch(/^warn: .*\n1 test fails/);
    expect(found['acme/stale checkout']).toMatch(/^warn: .*tracked files: package.json/);
    expect(output).toMatch(/acme\/whole: setup: cat ~\/installed\nacme\/whole: +passed \([\d.]+ s\)/);
    expect(output).not.toContain('token-control');
    expect(the.has('.control')).toBe(false);
  });

  test('but not with --quick', async () => {
    const fetches = () => the.github.requests().filter(({ route }) => route === 'git fetch').length;
    const before = fetches();
    const { code, found } = await the.doctor({}, ['--quick']);
    expect([code, fetches()]).toEqual([0, before]);
    expect(found).not.toHaveProperty(['acme/whole checkout']);
  });
});

test("a registry's host need not be allowed as well", async () => {
  await the.addRepository('acme/private', {
    ...NODE_PROJECT,
    '.github/control.yaml': 'install: [npm ci]\nverify: [npm test]',
  });
  const registries = { company: { url: 'https://packages.example.com/npm', token_env: 'NPM_TOKEN' } };
  await the.configure({ repos: ['acme/private'], registries });
  const { found } = await the.doctor({ NPM_TOKEN: 'registry-token' }, ['--quick']);
  expect(found['acme/private policy']).toMatch(/^warn: install cannot reach cdn.example.com:443 \|/);
});
