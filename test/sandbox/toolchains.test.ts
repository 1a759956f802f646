import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { findProgram } from '../../adapters/sandbox/host-paths.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { LIMITS, sh, useHost, visible } from './host.ts';

const host = useHost();
const bwrapFolder = dirname(findProgram('bwrap', process.env.PATH));
const openWith = (...folders) =>
  host.open({
    path: [...folders.map((each) => host.at(each)), bwrapFolder].join(':'),
    hostEnv: { HOME: host.at('me') },
  });
const shows = (file) => `#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/${file}"\n`;

// Each layout has a program that needs the rest of its installation, and files beside it that must not be seen.
test.each([
  {
    name: 'nvm',
    folder: 'me/.nvm/versions/node/v22/bin',
    files: {
      'me/.nvm/versions/node/v22/bin/tool': shows('../lib/node_modules/x'),
      'me/.nvm/versions/node/v22/lib/node_modules/x': 'works',
    },
    secrets: [
      'me/.npmrc',
      'me/.nvm/versions/node/v22/etc/npmrc',
      'me/.nvm/versions/node/v22/lib/node_modules/npm/npmrc',
    ],
  },
  {
    name: 'pyenv',
    folder: 'me/.pyenv/shims',
    files: { 'me/.pyenv/shims/tool': shows('../versions/3/x'), 'me/.pyenv/versions/3/x': 'works' },
    secrets: ['me/.pypirc', 'me/.pyenv/versions/3/pip.conf'],
  },
  {
    name: 'asdf',
    folder: 'me/.asdf/shims',
    files: {
      'me/.asdf/shims/tool':
        '#!/bin/sh\nread -r name version < ~/.tool-versions\ncat "$ASDF_DATA_DIR/installs/$name/$version/x" "$ASDF_DATA_DIR/plugins/tool/x"',
      'me/.asdf/installs/tool/1/x': 'wor',
      'me/.asdf/plugins/tool/x': 'ks',
      'me/.tool-versions': 'tool 1 # a remark\n',
    },
    secrets: [
      'me/.asdfrc',
      'me/.asdf/installs/tool/1/etc/npmrc',
      'me/.asdf/installs/tool/1/credentials.toml',
      'me/.asdf/plugins/tool/.git/config',
    ],
  },
  {
    name: 'rbenv',
    folder: 'me/.rbenv/shims',
    files: {
      'me/.rbenv/shims/tool': '#!/bin/sh\ncat "$RBENV_ROOT/versions/$(cat "$RBENV_ROOT/version")/x"',
      'me/.rbenv/version': '3',
      'me/.rbenv/versions/3/x': 'works',
    },
    secrets: ['me/.rbenv/vars', 'me/.rbenv/versions/3/etc/gemrc'],
  },
  {
    name: 'volta',
    folder: 'me/.volta/bin',
    files: {
      'me/.volta/bin/tool': '#!/bin/sh\ntest -e "$VOLTA_HOME/layout.v4" && cat "$VOLTA_HOME/tools/image/node/22/x"',
      'me/.volta/layout.v4': '',
      'me/.volta/tools/image/node/22/x': 'works',
    },
    secrets: ['me/.volta/hooks.json', 'me/.volta/tools/image/node/22/etc/npmrc'],
  },
  {
    name: 'conda',
    folder: 'me/conda/bin',
    files: { 'me/conda/bin/tool': shows('../share/x'), 'me/conda/share/x': 'works' },
    secrets: ['me/conda/.condarc', 'me/conda/conda-meta/state', 'me/conda/etc/conda/activate.d/env.sh'],
  },
  {
    name: 'rustup',
    folder: 'me/.cargo/bin',
    files: {
      'me/.cargo/bin/rustup': '#!/bin/sh\n',
      'me/.cargo/bin/tool': '#!/bin/sh\ncat "$RUSTUP_HOME/toolchains/x"',
      'me/.rustup/toolchains/x': 'works',
    },
    secrets: ['me/.cargo/credentials.toml', 'me/.cargo/config.toml'],
  },
  {
    name: '~/.local',
    folder: 'me/.local/bin',
    files: { 'me/.local/bin/tool': shows('../lib/node_modules/x'), 'me/.local/lib/node_modules/x': 'works' },
    secrets: ['me/.local/share/keyrings/login', 'me/.local/state/history'],
  },
  {
    name: "a project's bin",
    folder: 'project/bin',
    files: { 'project/bin/tool': '#!/bin/sh\necho works' },
    secrets: ['project/.env', 'project/lib/source.js'],
  },
  {
    name: 'any other folder',
    folder: 'stuff',
    files: { 'stuff/tool': '#!/bin/sh\necho works' },
    secrets: ['stuff/.env'],
  },
])('$name works, without what lies beside it', async ({ folder, files, secrets }) => {
  host.write({ ...files, ...Object.fromEntries(secrets.map((path) => [path, 'https://me:secret@example.com'])) });
  const box = await openWith(folder);
  expect(await sh(box, 'tool; test -w "$(command -v tool)" && echo writable')).toBe('works');
  expect(
    await visible(
      box,
      secrets.map((path) => host.at(path)),
    ),
  ).toEqual([]);
});

test("pyenv's hook that would fail pip on the read-only shims is left out", async () => {
  const hooks = ['me/.pyenv/pyenv.d/exec/pip-rehash.bash', 'me/.pyenv/pyenv.d/exec/other.bash'];
  host.write({ 'me/.pyenv/shims/pip': '#!/bin/sh\n', ...Object.fromEntries(hooks.map((path) => [path, ''])) });
  const paths = hooks.map((path) => host.at(path));
  expect(await visible(await openWith('me/.pyenv/shims'), paths)).toEqual([paths[1]]);
});

test('a link to a program installed elsewhere works, and a link to data shows nothing', async () => {
  const venv = 'me/.local/share/pipx/venvs/tool';
  host.write({
    [`${venv}/bin/tool`]: shows('../lib/x'),
    [`${venv}/lib/x`]: 'works',
    [`${venv}/pyvenv.cfg`]: '',
    'me/key': 'secret',
  });
  mkdirSync(host.at('me/.local/bin'));
  symlinkSync(host.at(venv, 'bin/tool'), host.at('me/.local/bin/tool'));
  symlinkSync(host.at('me/key'), host.at('me/.local/bin/key'));
  symlinkSync(host.at('me'), host.at('linked-home'));
  const box = await openWith('linked-home/.local/bin');
  expect(await sh(box, 'tool')).toBe('works');
  expect(await visible(box, [host.at('me/key')])).toEqual([]);
});

test("relative, missing, broad and hidden entries, and npm's, are dropped", async () => {
  host.write({ 'project/node_modules/.bin/tool': '#!/bin/sh\n', 'data/bin/tool': '#!/bin/sh\n' });
  const dropped = [
    '',
    '.',
    'bin',
    '/',
    '/tmp',
    ...['missing', 'project/node_modules/.bin', 'data/bin'].map((each) => host.at(each)),
  ];
  const box = await host.open({ path: [...dropped, bwrapFolder].join(':') });
  const path = (await sh(box, 'echo "$PATH"')).split(':');
  expect(path).toContain(bwrapFolder);
  expect(path.filter((entry) => dropped.includes(entry))).toEqual([]);
  expect(await visible(box, [host.at()])).toEqual([]);
});

test.each([
  ['off the PATH', []],
  ['in a hidden folder', [dirname(process.execPath)]],
])("Control's Node runs when it is %s", async (_, hiddenPaths) => {
  mkdirSync(host.at('only'));
  symlinkSync(`${bwrapFolder}/bwrap`, host.at('only/bwrap'));
  const box = await host.open({
    path: host.at('only'),
    hiddenPaths: hiddenPaths.filter((each) => each !== '/usr/bin'),
  });
  expect((await runCommand(box, [process.execPath, '--version'], LIMITS)).output.trim()).toBe(process.version);
});
