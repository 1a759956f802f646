// The scripts run in a copy of the checkout, with a stand-in for operator/cli/main.ts that reports how it was started.

import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, realpath, rm, symlink, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { inOrder } from '../support/in-order.ts';

const INSTALL_MS = 900_000;
const MAIN = `
const report: object = { args: process.argv.slice(2), node: process.execPath, path: process.env.PATH };
process.on('SIGTERM', () => { console.log('got SIGTERM'); process.exit(0); });
console.log(JSON.stringify(report));
if (process.argv.includes('--stay')) setTimeout(() => {}, 60_000);
`;
const BASICS = 'sh env bash readlink ln mkdir rm rmdir sleep tr sed grep uname tar gzip cp cat dirname'.split(' ');

let root: string;
let checkout: string;
let machine: string;

async function put(path, text) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { mode: 0o755 });
}

/** A folder for PATH with these of the machine's programs. */
async function folderWith(name, programs) {
  await mkdir(join(root, name));
  for (const program of programs) {
    const { stdout } = await execa('sh', ['-c', 'command -v "$1"', 'sh', program]);
    await symlink(stdout, join(root, name, program));
  }
  return join(root, name);
}

function run(script, args = [], { PATH = machine, cache = 'cache', cwd = root, env = {} } = {}) {
  const options = { cwd, env: { PATH, XDG_CACHE_HOME: join(root, cache), ...env }, reject: false };
  return execa(join(checkout, script), args, options);
}

beforeAll(async () => {
  root = await realpath(await mkdtemp(join(tmpdir(), 'bootstrap-')));
  checkout = join(root, 'a checkout');
  for (const name of ['bin', 'scripts', 'operator/cli/ignore-hang-up.cjs', 'package.json', 'package-lock.json']) {
    await cp(name, join(checkout, name), { recursive: true });
  }
  await put(join(checkout, 'operator/cli/main.ts'), MAIN);
  await put(join(root, 'old/node'), '#!/bin/sh\necho v20.0.0\n');
  machine = `${join(root, 'old')}:${await folderWith('basics', BASICS)}`;
});
afterAll(() => rm(root, { recursive: true }), INSTALL_MS);

test('without micromamba, it says how to install Node and starts nothing', async () => {
  expect(await run('bin/agent-control', ['status'], { cache: 'unused' })).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringMatching(/Node 24.5 or newer is missing.*\n {2}nvm install 24/),
  });
});

describe('on a fresh machine with micromamba', () => {
  let firstRuns = [];
  beforeAll(async () => {
    const PATH = `${machine}:${await folderWith('mamba', ['micromamba'])}`;
    // What a run that was killed while installing leaves behind.
    await put(join(root, 'cache/agent-control/tools/nodejs-24/bin/node'), 'half written');
    await symlink((await execa('sh', ['-c', 'echo $$'])).stdout, join(root, 'cache/agent-control/tools/lock'));
    firstRuns = await Promise.all([1, 2].map(() => run('bin/agent-control', ['demo', 'a b', '*'], { PATH })));
  }, INSTALL_MS);

  test('two first runs at once install everything once, and keep standard output for the command', () => {
    for (const { exitCode, stdout, stderr } of firstRuns) {
      expect({ exitCode, stderr }).toMatchObject({ exitCode: 0 });
      expect(JSON.parse(stdout).args).toEqual(['demo', 'a b', '*']);
    }
    const progress = firstRuns.map(({ stderr }) => stderr).join('\n');
    expect(progress.match(/(?<=agent-control: installing )\S+/g).sort()).toEqual([
      'bubblewrap',
      'dependencies',
      'nodejs=24',
      'temporalio-cli=1.7.0',
    ]);
  });

  test("a later run, through a link, is silent and keeps the operator's PATH in front", async () => {
    await symlink(join(checkout, 'bin/agent-control'), join(root, 'link'));
    const { stdout, stderr } = await run('../link', ['--config', 'x.yaml', 'start']);
    const { node, path } = JSON.parse(stdout);
    expect(stderr).toBe('');
    expect(node).toBe(join(root, 'cache/agent-control/tools/nodejs-24/bin/node'));
    expect(path.slice(0, machine.length)).toBe(machine);
    const tools = await execa('sh', ['-c', 'node --version && temporal --version && bwrap --version'], {
      env: { PATH: path },
    });
    expect(tools.stdout).toMatch(/^v20\.0\.0\ntemporal version .*\nbubblewrap/);
  });

  const step = inOrder();

  step('without micromamba, Temporal is downloaded and checked, and bubblewrap is only asked for', async () => {
    const PATH = `${machine}:${await folderWith('node-only', ['node'])}`;
    expect(await run('bin/agent-control', ['start'], { PATH, cache: 'bare' })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('https://github.com/temporalio/cli/releases/tag/v1.7.0'),
    });
    for (const args of [['serve'], ['mcp'], ['--config', 'start', 'status'], ['--version']])
      expect(await run('bin/agent-control', args, { PATH, cache: 'bare' })).toMatchObject({
        exitCode: 0,
        stderr: '',
      });
    expect(await run('bin/agent-control', ['doctor'], { PATH, cache: 'bare' })).toMatchObject({ exitCode: 0 });

    await put(join(root, 'archive/temporal'), '#!/bin/sh\n');
    await execa('tar', ['-czf', 'cli.tar.gz', '-C', 'archive', 'temporal'], { cwd: root });
    const curl = `#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\necho "$3"\ncp ${root}/cli.tar.gz "$2"\n`;
    await put(join(root, 'node-only/curl'), curl);
    const installed = join(root, 'bare/agent-control/tools/temporalio-cli-1.7.0/bin/temporal');
    const checksum = hash('sha256', await readFile(join(root, 'cli.tar.gz')));
    expect(await run('bin/agent-control', ['start'], { PATH, cache: 'bare' })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`has the SHA-256 ${checksum}, not `),
    });
    expect(existsSync(installed)).toBe(false);

    const bootstrap = join(checkout, 'scripts/bootstrap');
    await writeFile(bootstrap, (await readFile(bootstrap, 'utf8')).replace(/\b[\da-f]{64}\b/g, checksum));
    const { exitCode, stderr } = await run('bin/agent-control', ['start'], { PATH, cache: 'bare' });
    expect(exitCode).toBe(0);
    expect(stderr).toMatch(/temporal_cli_1\.7\.0_linux_(amd|arm)64\.tar\.gz\n[\s\S]*sudo apt-get install bubblewrap/);
    expect(existsSync(installed)).toBe(true);
  });

  step('the pinned Temporal is added after another version, which may have written the database', async () => {
    const tools = join(root, 'upgraded/agent-control/tools');
    await put(
      join(tools, 'temporalio-cli/bin/temporal'),
      "#!/bin/sh\necho 'temporal version 1.1.0 (Server 1.25.0, UI 2)'",
    );
    await put(join(tools, 'temporalio-cli/.installed'), '');
    const PATH = `${machine}:${join(root, 'node-only')}`;
    const { stdout } = await run('bin/agent-control', ['start'], { PATH, cache: 'upgraded' });
    expect(JSON.parse(stdout).path).toBe(`${PATH}:${tools}/temporalio-cli/bin:${tools}/temporalio-cli-1.7.0/bin`);
  });

  test('start runs the service when there is a configuration, and the demo otherwise', async () => {
    const demo = await run('scripts/start', ['--once']);
    expect(JSON.parse(demo.stdout).args).toEqual(['demo', '--once']);
    expect(demo.stderr).toContain('no control.yaml');
    const named = await run('scripts/start', ['--config', 'x.yaml']);
    expect(JSON.parse(named.stdout).args).toEqual(['start', '--config', 'x.yaml']);
    await put(join(root, 'site/control.yaml'), '');
    const found = await run('scripts/start', [], { cwd: join(root, 'site') });
    expect([JSON.parse(found.stdout).args, found.stderr]).toEqual([['start'], '']);
  });

  test("SIGTERM sent to npm reaches the service, whose PATH has none of npm's additions", async () => {
    const PATH = `${join(root, 'cache/agent-control/tools/nodejs-24/bin')}:${machine}`;
    const env = { PATH, XDG_CACHE_HOME: join(root, 'cache') };
    const npm = execa('npm', ['start', '--silent', '--', '--stay'], { cwd: checkout, env, reject: false });
    const [report] = await once(npm.stdout, 'data');
    process.kill(npm.pid, 'SIGTERM');
    expect((await npm).stdout).toContain('got SIGTERM');
    expect(JSON.parse(report).path.slice(0, PATH.length)).toBe(PATH);
  });

  test('tests get the pinned Claude Code and Node 24 first, their arguments, and no keys', async () => {
    await put(join(checkout, 'scripts/fetch-github-description'), '#!/bin/sh\n');
    const jest = 'console.log(JSON.stringify({ args: process.argv, env: process.env }))';
    await put(join(checkout, 'node_modules/jest/bin/jest.js'), jest);
    const keys = ['OPENAI_API_KEY', 'GITHUB_TOKEN', 'AWS_PROFILE', 'MISTRAL_API_KEY', 'HF_TOKEN', 'TEMPORAL_ADDRESS'];
    const planted = Object.fromEntries(keys.map((name) => [name, 'planted']));
    const { args, env } = JSON.parse((await run('scripts/test', ['-t', 'a b'], { env: planted })).stdout);
    expect(args.slice(-2)).toEqual(['-t', 'a b']);
    expect(keys.filter((name) => name in env)).toEqual([]);
    // Node's own folder may hold another Claude Code, installed globally.
    expect(env.PATH).toMatch(/^[^:]*claude-code-[\d.]+\/bin:[^:]*nodejs-24\/bin:/);
  });

  test(
    'a lock file newer than node_modules is installed, unless npm install has been run by hand',
    async () => {
      const age = () => utimes(join(checkout, 'node_modules/.package-lock.json'), 0, 0);
      await age();
      expect((await run('bin/agent-control')).stderr).toContain('npm ci');
      await age();
      await execa('npm', ['install', '--ignore-scripts'], { cwd: checkout });
      expect(await run('bin/agent-control')).toMatchObject({ exitCode: 0, stderr: '' });
    },
    INSTALL_MS,
  );
});
