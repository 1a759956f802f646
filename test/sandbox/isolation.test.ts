import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { sh, useHost, visible } from './host.ts';

const host = useHost();

test('a process is the user agent, in /workspace, without capabilities or a network', async () => {
  const box = await host.open();
  expect(await sh(box, 'echo $(id -u) $(id -un) $(id -gn) $(pwd) ~')).toBe('1000 agent agent /workspace /home/agent');
  expect(await sh(box, 'grep CapEff /proc/self/status')).toMatch(/\s0+$/);
  expect(await sh(box, 'getent hosts localhost')).toContain('localhost');
  expect(await sh(box, 'node -p "Object.keys(os.networkInterfaces()).join()"')).toBe('lo');
});

test('only the workspace, the home and a private /tmp are writable', async () => {
  const box = await host.open();
  const places = '/ /usr /usr/bin /usr/local /etc /etc/passwd /home /proc/sys/kernel/core_pattern /workspace ~ /tmp';
  expect(await sh(box, `for p in ${places}; do test -w $p && echo $p; done`)).toBe('/workspace\n/home/agent\n/tmp');
  await sh(box, 'echo one > made; echo two > ~/made; echo three > /tmp/made');
  expect(readFileSync(host.at('data/workspace/made'), 'utf8')).toBe('one\n');
  expect(readFileSync(host.at('data/home/made'), 'utf8')).toBe('two\n');
  expect(await visible(box, ['/tmp/made'])).toEqual([]);
});

test("another workspace and the system's settings files are absent", async () => {
  host.write({ 'data/other/file': 'x' });
  const absent = ['/etc/npmrc', '/etc/gitconfig', '/etc/shadow', '/etc/ssl/private', '/usr/etc', '/usr/local/etc'];
  const box = await host.open();
  expect(await visible(box, [host.at('data/other/file'), ...absent, '/usr/bin/env'])).toEqual(['/usr/bin/env']);
});

test.each([false, true])("the worker's variables and open files stay outside (gateway: %s)", (gateway) => {
  host.write({ 'left-open': 'x' });
  const script = 'cat /proc/[0-9]*/environ; ls -l /proc/[0-9]*/fd/';
  const settings = host.settings({ env: { GIVEN: 'on purpose' } });
  const job = { settings, spec: host.spec(), script, socketDir: gateway ? host.at('data/s') : undefined };
  const file = openSync(host.at('left-open'), 'r');
  const { stdout } = spawnSync(process.execPath, [`${import.meta.dirname}/worker.ts`, JSON.stringify(job)], {
    env: { ...process.env, GITHUB_TOKEN: 'planted-token' },
    stdio: ['ignore', 'pipe', 'inherit', ...Array(37).fill('ignore'), file],
    encoding: 'utf8',
  });
  closeSync(file);
  expect(stdout).toContain('GIVEN=on purpose');
  expect(stdout).toContain(' 0 -> ');
  expect(stdout).not.toMatch(/planted-token|left-open/);
});

test('a NUL in a variable cannot add an argument to bubblewrap', async () => {
  const box = await host.open();
  expect(() => box.spawn(['true'], { env: { A: 'a\0--share-net' } })).toThrow('NUL');
});

describe('hidden paths', () => {
  test('are absent under a read path, also when named through a link, and the rest is read-only', async () => {
    host.write({ 'keys/app.pem': 'key', 'keys/notes': 'fine', 'deep/er/token': 'key', 'data/record': 'x' });
    symlinkSync(host.at('deep/er/token'), host.at('token-link'));
    symlinkSync(host.at('keys'), host.at('keys-link'));
    const hiddenPaths = ['data', 'keys/app.pem', 'token-link', 'no/such/file'].map((path) => host.at(path));
    const box = await host.open({ readPaths: [host.at(), host.at('data/record')], hiddenPaths });
    const paths = ['data', 'keys/app.pem', 'keys-link/app.pem', 'token-link', 'deep/er/token', 'keys-link/notes'];
    expect(
      await visible(
        box,
        paths.map((path) => host.at(path)),
      ),
    ).toEqual([host.at('keys-link/notes')]);
    expect(await sh(box, `touch ${host.at('keys/new')}`)).toContain('Read-only');
  });

  test('stay absent when they are made or replaced while the sandbox runs', async () => {
    host.write({ 'keys/old.pem': 'first', 'keys/notes': 'fine' });
    const hiddenPaths = [host.at('keys/old.pem'), host.at('keys/later/new.pem')];
    const box = await host.open({ readPaths: [host.at('keys')], hiddenPaths });
    const child = box.spawn(['sh', '-c', `echo up >&2; read go; find ${host.at('keys')} -type f -exec cat {} +`]);
    await once(child.stderr, 'data');
    host.write({ rotated: 'second', 'keys/later/new.pem': 'third' });
    renameSync(host.at('rotated'), host.at('keys/old.pem'));
    child.stdin.end('\n');
    expect(await text(child.stdout)).toBe('fine');
    await child.exited;
  });

  test('are hidden in an explicit mount and in the workspace', async () => {
    host.write({ 'app/key': 'secret', 'app/code': 'code', 'data/workspace/key': 'secret' });
    const hiddenPaths = [host.at('app/key'), host.at('data/workspace/key')];
    const box = await host.open({ hiddenPaths }, { mounts: [{ host: host.at('app'), inside: '/app' }] });
    expect(await sh(box, 'cat /app/* key 2>/dev/null')).toBe('code');
  });

  test('do not stop an explicit mount from inside the data folder, even at its own path', async () => {
    host.write({ 'data/mirror/objects': 'borrowed', 'data/record': 'x' });
    const mirror = host.at('data/mirror');
    const mounts = [mirror, '/mirror', host.at('not/on/host')].map((inside) => ({ host: mirror, inside }));
    const box = await host.open({ readPaths: [host.at()] }, { mounts });
    expect(await sh(box, `cat ${mounts.map(({ inside }) => `${inside}/objects`).join(' ')}`)).toBe(
      'borrowed'.repeat(3),
    );
    expect(await visible(box, [host.at('data/record')])).toEqual([]);
  });
});

describe('mounts in the home', () => {
  const config = () => ({ host: host.at('config.toml'), inside: '/home/agent/.codex/config.toml' });
  beforeEach(() => {
    host.write({ 'config.toml': 'ours' });
    mkdirSync(host.at('victim'));
  });

  test('are read-only in a folder that stays writable', async () => {
    const box = await host.open({}, { mounts: [config()] });
    const script = 'cd ~/.codex; (echo x > config.toml; rm -f config.toml) 2>/dev/null; touch new; cat config.toml; ls';
    expect(await sh(box, script)).toBe('oursconfig.toml\nnew');
  });

  // Bubblewrap keeps the host's root at /oldroot while it makes mount points.
  test.each([
    ['a linked folder', (victim) => `ln -s /oldroot${victim} ~/.codex`],
    ['a folder linked by its host path', (victim) => `ln -s ${victim} ~/.codex`],
    ['a linked file', (victim) => `mkdir ~/.codex; ln -s /oldroot${victim}/made ~/.codex/config.toml`],
    ['a folder in place of the file', () => 'mkdir -p ~/.codex/config.toml/more'],
  ])('replace %s that an agent left there', async (_, plant) => {
    const box = await host.open();
    expect(await sh(box, plant(host.at('victim')))).toBe('');
    expect(await sh(box, 'cat ~/.codex/config.toml', { mounts: [config()] })).toBe('ours');
    expect(readdirSync(host.at('victim'))).toEqual([]);
  });

  test('are refused when their source is a link out of the workspace', async () => {
    const box = await host.open();
    await sh(box, `ln -s ${host.at('victim')} docs`);
    const mounts = [{ host: host.at('data/workspace/docs'), inside: '/docs' }];
    expect(() => box.spawn(['true'], { mounts })).toThrow('leads out of');
  });
});
