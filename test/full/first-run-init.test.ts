import { createPrivateKey } from 'node:crypto';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DirectClient } from '../../adapters/github/direct-client.ts';
import { APP_EVENTS, APP_PERMISSIONS } from '../../adapters/github/permissions.ts';
import { loadConfig } from '../../config/load-config.ts';
import { Secrets } from '../../config/secrets.ts';
import { Redactor } from '../../core/redactor.ts';
import { LAUNCHER } from '../cli/launch.ts';
import { LABELS, press, useFirstRun } from '../first-run/setting.ts';

const the = useFirstRun();
const config = () => loadConfig(join(the.shell.dir, 'control.yaml'));

async function linkOf(init) {
  await init.prints(/\?state=\w+\n/);
  return /http:\S+\?state=\w+/.exec(init.stderr)[0];
}

test("a second init keeps the operator's file, policy and labels, and only --force replaces the file", async () => {
  await the.addRepository('acme/again');
  const own = { name: 'Agent', color: '000000' };
  await the.github.as('maintainer').request('POST', '/repos/acme/again/labels', own);
  const first = await the.run(['init', '--repo', 'acme/again'], { GITHUB_TOKEN: '' });
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining('Set GITHUB_TOKEN') });
  const edited = `${the.read('control.yaml')}# mine\n`;
  the.shell.write('control.yaml', edited);
  mkdirSync(join(the.shell.dir, '.github'));
  the.shell.write('.github/control.yaml', '# mine too\n');

  const refused = await the.run(['init', '--repo', 'acme/again']);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') });
  const plain = await the.run(['init', '--save-policy', '.']);
  expect(plain).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/add to sandbox.allow_hosts: packages.example.com/),
  });
  expect([the.read('control.yaml'), the.read('.github/control.yaml')]).toEqual([edited, '# mine too\n']);
  expect(await the.labelsOf('acme/again')).toMatchObject([own, ...LABELS.slice(1).map((name) => ({ name }))]);

  const forced = await the.run([
    'init',
    '--repo',
    'acme/again',
    '--force',
    '--allow-host',
    'Mirror.example.com',
    '--json',
  ]);
  expect(JSON.parse(forced.stdout)).toMatchObject({
    allowHosts: ['mirror.example.com'],
    repos: [{ labelsCreated: [] }],
  });
  expect(the.read('control.yaml')).not.toContain('# mine');
});

test('a repository that fails is reported with its fix, and the others are still prepared', async () => {
  await the.addRepository('acme/readonly');
  await the.addRepository('acme/settled', { '.github/control.yml': 'verify: [make]' });
  the.github.setPermission('control', 'read', 'acme/readonly');
  const repos = ['acme/typo', 'acme/readonly', 'acme/settled'].flatMap((repo) => ['--repo', repo]);
  const { code, stdout } = await the.run(['init', ...repos, '--json']);

  expect(code).toBe(1);
  expect(JSON.parse(stdout).repos).toEqual([
    { repo: 'acme/typo', problem: expect.stringMatching(/404.*\nCheck the name/) },
    {
      repo: 'acme/readonly',
      problem: expect.stringMatching(/403.*\n.*write access/),
      proposal: expect.objectContaining({ hasChecks: true }),
    },
    { repo: 'acme/settled', labelsCreated: LABELS, proposal: { basis: [], hosts: [] } },
  ]);
});

test("an organization's App is registered, installed and then used, with no token", async () => {
  await the.addRepository('acme/shop');
  const flags = ['--repo', 'acme/shop', '--app', 'organization', '--webhook-url', 'https://control.example.com'];
  const init = the.start(['init', ...flags, '--json'], { GITHUB_TOKEN: '' });
  const link = await linkOf(init);

  const confirmation = await press(await fetch(link));
  expect(confirmation.url).toContain(`${the.github.url}/organizations/acme/settings/apps/new`);
  const back = new URL((await press(confirmation, { redirect: 'manual' })).headers.get('location'));
  for (const stray of [`/`, `/registered?code=${back.searchParams.get('code')}&state=other`]) {
    expect((await fetch(new URL(stray, link))).status).toBe(403);
  }
  const installation = await fetch(back);
  await init.prints(installation.url);
  expect(await the.labelsOf('acme/shop')).toEqual([]);
  const edited = `${the.read('control.yaml')}# edited meanwhile\n`;
  the.shell.write('control.yaml', edited);
  await press(installation);

  const { code, stdout, stderr } = await init.ended;
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ app: { owner: 'acme' }, repos: [{ labelsCreated: LABELS }] });
  expect(the.read('control.yaml')).toBe(edited);
  expect(stdout).toContain('add to sandbox.allow_hosts: packages.example.com');
  const loaded = await config();
  const { private_key_file, webhook_secret_file } = loaded.github;
  expect([private_key_file, webhook_secret_file].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  expect(the.read('.control-secrets/.gitignore')).toBe('*\n');
  const secrets = new Secrets(loaded, {});
  expect(secrets.all().filter((secret) => (stdout + stderr).includes(secret))).toEqual([]);
  const app = await new DirectClient(the.github.url, secrets.github(), new Redactor()).auth.asApp('GET /app');
  expect([app.permissions, app.events]).toEqual([APP_PERMISSIONS, APP_EVENTS]);
});

test("a user's App that is installed later is not lost: doctor gives the link, and init finishes", async () => {
  await the.addRepository('maintainer/notes');
  const init = the.start(['init', '--repo', 'maintainer/notes', '--app', 'user']);
  const installation = await press(await press(await fetch(await linkOf(init))));
  await init.prints('Waiting until the App is installed');
  init.ctrlC();
  await init.ended;

  const { app_id, private_key_file, webhook_secret_file } = (await config()).github;
  expect(webhook_secret_file).toBeUndefined();
  expect(createPrivateKey(the.read(`.control-secrets/app-${app_id}.pem`)).type).toBe('private');
  await the.configure({ repos: ['maintainer/notes'], github: { app_id, private_key_file } });
  expect((await the.doctor()).found['maintainer/notes']).toMatch(
    new RegExp(`^fail: .*not installed.*${installation.url}`),
  );

  await press(installation);
  expect(await the.run(['init'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Created agent, ') });
  expect(await the.doctor()).toMatchObject({
    code: 0,
    found: { 'maintainer/notes': 'ok: the App has every permission' },
  });
});

test('a registration that nobody completes, or whose code GitHub refuses, ends with no configuration', async () => {
  const flags = ['init', '--repo', 'acme/shop', '--app', 'organization'];
  expect(await the.run([...flags, '--wait', '100ms'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No App was registered within 100ms'),
  });

  const init = the.start(flags);
  const page = await fetch(`${(await linkOf(init)).replace('/?', '/registered?')}&code=expired`);
  expect(page.status).toBe(502);
  expect(await init.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('GitHub answered 404') });
  expect(the.has('control.yaml')).toBe(false);
});

describe('on a terminal', () => {
  const [ENTER, DOWN, CLEAR, CTRL_C] = ['\r', '\u001b[B', '\u0015', '\u0003'];

  async function converse(replies) {
    const command = `stty cols 120 rows 40; exec "$LAUNCHER" init`;
    const env = the.env({ LAUNCHER, TERM: 'xterm' });
    const terminal = the.shell.start(['-qefc', command, '/dev/null'], { program: 'script', env });
    for (const [question, keys] of replies) {
      await terminal.prints(question);
      terminal.child.stdin.write(keys);
    }
    return terminal.ended;
  }

  test('init asks, and asks again after a wrong answer', async () => {
    await the.addRepository('acme/asked');
    const { code, stdout } = await converse([
      ['Which repositories?', `asked${ENTER}`],
      ['such as acme/shop', `${CLEAR}acme/asked${ENTER}`],
      ['Which API', ENTER],
      ['Where is it served?', ENTER],
      ['Which model?', `my-model${ENTER}`],
      ['holds its key?', `MY_KEY${ENTER}`],
      ['Which agent', DOWN + ENTER],
      ['sign in to GitHub?', ENTER],
    ]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('Set MY_KEY.') });
    expect(await config()).toMatchObject({
      repos: ['acme/asked'],
      default_agent: 'pi',
      agents: { pi: { model: 'my-model' } },
      endpoints: { openai: { url: the.model.url, key_env: 'MY_KEY' } },
    });
  });

  test('Ctrl-C at a question writes nothing', async () => {
    const { code, stdout } = await converse([['Which repositories?', CTRL_C]]);
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining('Nothing was written') });
    expect(the.has('control.yaml')).toBe(false);
  });
});
