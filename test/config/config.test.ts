import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { COORDINATOR_RESULT } from '../../config/agent-result.ts';
import { loadConfig } from '../../config/load-config.ts';
import { parsePolicy } from '../../config/policy.ts';
import { Secrets } from '../../config/secrets.ts';

const dir = mkdtempSync(join(tmpdir(), 'control-config-'));
const file = join(dir, 'control.yaml');
afterAll(() => rmSync(dir, { recursive: true }));

function load(text) {
  writeFileSync(file, text);
  return loadConfig(file);
}

test('only repos is required, and paths start at the file', async () => {
  expect(await load('repos: [acme/shop]')).toMatchObject({
    default_agent: 'codex',
    agents: { pi: { kind: 'pi', endpoint: 'openai' } },
    limits: { sessions: 4, sessions_per_repo: 2, open_pull_requests: 10 },
    budget: {
      usd_per_issue: 25,
      usd_per_day: 250,
      tokens_per_issue: 20_000_000,
      sessions_per_issue: 40,
      session_time: 3_600_000,
    },
    listen: { webhooks: { host: '127.0.0.1', port: 7410 } },
    data_dir: join(dir, '.control'),
  });
});

test('a BOM, CRLF, empty sections and names in another letter case work', async () => {
  const lines = [
    'Repos: [Acme/Shop]',
    'sandbox:',
    'default_agent: FAST',
    'agents:',
    '  Fast: { Kind: Pi, model: GPT-x, endpoint: OpenAI }',
    'discovery: { every: 1.5S }',
  ];
  expect(await load(`\uFEFF${lines.join('\r\n')}\r\n`)).toMatchObject({
    default_agent: 'fast',
    agents: { fast: { kind: 'pi', model: 'GPT-x', endpoint: 'openai' } },
    discovery: { every: 1500 },
  });
});

test.each([
  ['limits:\n  sessions: 2\n  sesions: 3', ':4: limits.sesions: unknown key; the keys here are sessions,'],
  ['limits:\n  sessions: 0', ':3: limits.sessions: must be at least 1'],
  ['budget: { session_time: 60 }', ':2: budget.session_time: expected a duration'],
  ['budget: { session_time: 99d }', ':2: budget.session_time: must be 24d or less'],
  ['default_agent: constructor', ':2: default_agent: expected one of codex, pi'],
  ['agents:\n  a: { kind: codex }', ':3: agents.a.model: is required'],
  ['agents:\n  a: { kind: pi, model: m, endpoint: none }', ':3: agents.a.endpoint: expected one of openai'],
  ['agents:\n  a b: { kind: pi, model: m }', ':3: agents.a b: a name has only'],
  ['endpoints:\n  openai: { url: "http://127.0.0.1", api: openai-chat }', 'Codex needs an endpoint'],
  ['github: { app_id: 7 }', ':2: github: an App needs both'],
  ['labels: { needs_you: "Agent:help" }', ':2: labels.needs_you: must not be'],
  ['sandbox:\n  allow_hosts:\n    - a.example\n    - https://b.example', ':5: sandbox.allow_hosts.1: expected HOST'],
  ['listen: { api: 7411 }', ':2: listen.api: expected HOST:PORT'],
  ['repos: [acme/other]', ':2: this key is given twice'],
  ['REPOS: [acme/other]', ':2: REPOS: is given twice'],
  ['limits: {', 'control.yaml:2: '],
])('the mistake in %j names the file, line and key', async (text, message) => {
  await expect(load(`repos: [acme/shop]\n${text}`)).rejects.toThrow(message);
});

test('variables keep their spelling', async () => {
  const { sandbox } = await load('repos: [a/b]\nsandbox:\n  Env: { PYTHON: 3.10, MASK: 022, ON: True, TAB: "a\\tb" }');
  expect(sandbox.env).toEqual({ PYTHON: '3.10', MASK: '022', ON: 'True', TAB: 'a\tb' });
});

test('a policy whose lines end in CR keeps its checks', () => {
  expect(parsePolicy('# Checks\rverify:\r  - npm test\r').value.verify).toEqual(['npm test']);
});

test('an empty or missing file says what is needed', async () => {
  await expect(load('')).rejects.toThrow(`${file}:1: repos: expected a list of repositories`);
  await expect(loadConfig(join(dir, 'none.yaml'))).rejects.toThrow('repos: [OWNER/NAME]');
});

test('secrets come from the environment or a file, and a missing one is named', async () => {
  writeFileSync(join(dir, 'token'), 'from-a-file\r\n');
  const config = await load('repos: [acme/shop]\ngithub: { token_file: token }');
  const secrets = new Secrets(config, { OPENAI_API_KEY: 'from-the-environment' });
  expect(secrets.github()).toEqual({ token: 'from-a-file' });
  expect(secrets.endpoints().openai.key).toBe('from-the-environment');
  expect(secrets.all()).toEqual(['from-the-environment', 'from-a-file']);
  expect(() => new Secrets(config, {}).endpoints()).toThrow('set OPENAI_API_KEY');
  expect(() => new Secrets({ ...config, github: {} }, {}).github()).toThrow('set GITHUB_TOKEN');
});

test.each([
  ['verify: npm test', ':1: verify: expected a list of commands'],
  ['verify:\n  - echo a: b', ':2: verify.0: expected a command as text'],
  ['protected_paths: [*.sql]', 'put quotes around a value that starts with *'],
  ['verify:\n  - ! grep -r TODO src', ':2: verify: put quotes around a value that starts with !'],
  ['merge: always', ':1: merge: '],
  ['verify: [a]\n---\nverify: [b]', ':2: '],
])('the policy %j is refused', (text, message) => {
  expect(parsePolicy(text).problems).toEqual([expect.stringContaining(message)]);
});

test("an agent's result needs only its status, and has a size limit", () => {
  expect(COORDINATOR_RESULT.parse({ status: 'done', extra: 1 })).toEqual({
    result: expect.objectContaining({ status: 'done', summary: '' }),
  });
  expect(COORDINATOR_RESULT.parse({ status: 'great' }).problem).toContain('status');
  expect(COORDINATOR_RESULT.parse({ status: 'done', summary: 'x'.repeat(70_000) }).problem).toContain('64 KiB');
});
