// What init proposes, run by the real package managers: install on its inputs alone, then setup and verify on everything.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pickBy } from 'es-toolkit';
import { execa } from 'execa';
import picomatch from 'picomatch';
import { DEFAULT_INSTALL_INPUTS } from '../../config/install-inputs.ts';
import { proposePolicy } from '../../config/propose-policy.ts';
import { startRegistry } from '../support/npm-registry.ts';

let registry;
let root;
beforeEach(async () => {
  registry = await startRegistry();
  root = mkdtempSync(join(tmpdir(), 'control-proposal-'));
});
afterEach(async () => {
  await registry.close();
  rmSync(root, { recursive: true, force: true });
});

const TOOLS = {
  npm: { lock: 'package-lock.json', settings: {} },
  pnpm: { lock: 'pnpm-lock.yaml', settings: { 'pnpm-workspace.yaml': 'updateNotifier: false\n' } },
  yarn: { lock: 'yarn.lock', settings: { '.yarnrc': 'disable-self-update-check true\n' } },
};
const SOURCES = { 'build.js': "require('add-numbers'); require('fs').writeFileSync(process.argv[2] + '.built', '')" };
const dependencies = { 'add-numbers': '1.0.0' };
const builds = (...names) => Object.fromEntries(names.map((name) => [name, `node build.js ${name}`]));
const manifest = (scripts, test, more = {}) =>
  JSON.stringify({
    name: 'shop',
    version: '1.0.0',
    private: true,
    dependencies,
    scripts: { ...scripts, test },
    ...more,
  });

const PROJECTS = {
  'no scripts': { 'package.json': manifest({}, 'node build.js test') },
  'a prepare script': { 'package.json': manifest(builds('prepare'), 'ls prepare.built') },
  'a postinstall script': {
    'package.json': manifest(builds('postinstall', 'prepare'), 'ls postinstall.built prepare.built'),
  },
  'a workspace with scripts and a program': {
    'package.json': manifest(builds('postinstall'), 'ls postinstall.built lib/postinstall.built && greet', {
      workspaces: ['lib'],
      devDependencies: { lib: '1.0.0' },
    }),
    'pnpm-workspace.yaml': 'updateNotifier: false\npackages: [lib]\nlinkWorkspacePackages: true\n',
    'lib/package.json': manifest(builds('postinstall'), 'true', { name: 'lib', bin: { greet: 'greet.js' } }),
    'lib/build.js': SOURCES['build.js'],
    'lib/greet.js': '#!/usr/bin/env node\n',
  },
};

function write(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, folder, path)), { recursive: true });
    writeFileSync(join(root, folder, path), text, { mode: 0o755 });
  }
}

async function run(folder, commands) {
  const home = join(root, `${folder}-home`);
  // As root, Yarn keeps its cache outside the home.
  const env = { PATH: process.env.PATH, HOME: home, YARN_CACHE_FOLDER: join(home, 'yarn') };
  const options = { cwd: join(root, folder), env, extendEnv: false, stdin: 'ignore' };
  for (const command of commands) await execa('bash', ['-e', '-o', 'pipefail', '-c', command], options);
}

describe.each(Object.entries(TOOLS))('%s', (tool, { lock, settings }) => {
  test.each(Object.entries(PROJECTS))('a project with %s downloads in install alone', async (_name, project) => {
    const files = { ...SOURCES, ...settings, ...project, '.npmrc': registry.files['.npmrc'] };
    if (tool !== 'pnpm') delete files['pnpm-workspace.yaml'];
    write('author', files);
    await run('author', [`${tool} install --registry ${registry.url}`]);
    files[lock] = readFileSync(join(root, 'author', lock), 'utf8');
    const { install, setup, verify } = proposePolicy(files);

    const isInput = picomatch(DEFAULT_INSTALL_INPUTS, { dot: true });
    const inputs = pickBy(files, (_text, path) => isInput(path));
    write('checkout', inputs);
    await run('checkout', install);
    registry.requests.length = 0;
    write('checkout', files);
    await run('checkout', [...setup, ...verify]);
    expect(verify).toEqual([`${tool} test`]);
    expect(registry.requests).toEqual([]);
  });
});
