import { dirname } from 'node:path';
import { execa } from 'execa';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { findProgram } from '../../adapters/sandbox/host-paths.ts';
import { sh, useHost } from '../sandbox/host.ts';

const host = useHost();
const DATA = 'me/.local/share/mise';
const programs = ['mise', 'bwrap'].map((name) => dirname(findProgram(name, process.env.PATH)));
const operators = () => ({
  HOME: host.at('me'),
  PATH: [host.at(DATA, 'shims'), ...programs, '/usr/bin', '/bin'].join(':'),
  MISE_OFFLINE: '1',
});
const mise = (...args) => execa('mise', args, { env: operators(), extendEnv: false, cwd: host.at('me') });
const sandboxWith = (changes) =>
  createSandbox(host.settings({ path: operators().PATH, hostEnv: operators(), ...changes }));
const prints = (text) => `#!/bin/sh\necho ${text}\n`;

// Version 18 is as mise installs it, and 20 is linked from elsewhere.
beforeEach(async () => {
  host.write({
    [`${DATA}/installs/node/18.0.0/bin/node`]: prints('v18'),
    [`${DATA}/installs/node/18.0.0/etc/npmrc`]: '_authToken=planted',
    'built/bin/node': prints('v20'),
    'built/.env': 'planted',
    'me/.config/mise/config.toml':
      '[tools]\nnode = { version = "18", install_env = { TOKEN = "planted" } }\n[env]\nTOKEN = "planted"\n',
  });
  await mise('link', 'node@20.0.0', host.at('built'));
  await mise('reshim');
});

describe.each(['bubblewrap', 'none'])('with the driver %s', (driver) => {
  test.each([
    ["the operator's default", {}, 'v18'],
    [
      "the operator's .tool-versions",
      { 'me/.config/mise/config.toml': '', 'me/.tool-versions': 'nodejs 20 # new\n' },
      'v20',
    ],
    ['.tool-versions', { 'data/workspace/.tool-versions': 'nodejs 20.0.0\n' }, 'v20'],
    ['mise.toml', { 'data/workspace/mise.toml': '[tools]\nnode = "20"\n[env]\nA = "1"\n' }, 'v20'],
  ])('%s chooses the version', async (_, files, version) => {
    host.write(files);
    const box = await sandboxWith({ driver, env: { MISE_OFFLINE: '1' } }).open(host.spec());
    expect(await sh(box, 'node')).toBe(version);
  });
});

test('the repository chooses even when Control was started through a shim', async () => {
  host.write({ 'data/workspace/.tool-versions': 'node 20\n' });
  const { stdout: path } = await mise('exec', '--', 'printenv', 'PATH');
  expect(path).toMatch(/^[^:]*installs\/node/);
  expect(await sh(await sandboxWith({ path }).open(host.spec()), 'node')).toBe('v20');
});

test("the operator's credentials stay out", async () => {
  const box = await sandboxWith().open(host.spec());
  const seen = await sh(box, `mise env; env; cat "$MISE_GLOBAL_CONFIG_FILE"; grep -rh "" ${host.at()}`);
  expect(seen).toContain('echo v20');
  expect(seen).not.toContain('planted');
});

test('a new default changes the fingerprint and the next sandbox, and so does a new version', async () => {
  const sandbox = sandboxWith();
  const prints = [await sandbox.fingerprint()];
  expect(await sh(await sandbox.open(host.spec()), 'node')).toBe('v18');

  await mise('use', '--global', 'node@20.0.0');
  prints.push(await sandbox.fingerprint());
  expect(await sh(await sandbox.open(host.spec()), 'node')).toBe('v20');

  await mise('link', 'node@20.1.0', host.at('built'));
  expect(new Set([...prints, await sandbox.fingerprint()]).size).toBe(3);
});
