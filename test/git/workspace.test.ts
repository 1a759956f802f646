import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '../../src/adapters/git/git.ts';
import { Mirror } from '../../src/adapters/git/mirror.ts';
import { Staging } from '../../src/adapters/git/staging.ts';
import { TREE_FILE } from '../../src/adapters/git/tracker-scripts.ts';
import { Workspace } from '../../src/adapters/git/workspace.ts';
import { createSandbox } from '../../src/adapters/sandbox/create-sandbox.ts';
import { createRepository } from '../../src/demo/git-repository.ts';

const dir = mkdtempSync(join(tmpdir(), 'control-workspace-'));
const sandbox = createSandbox({
  driver: 'bubblewrap',
  readPaths: [],
  hiddenPaths: [],
  path: process.env.PATH,
  env: {},
});
const mirror = new Mirror(join(dir, 'mirror.git'));
const { signal } = new AbortController();
let base;

beforeAll(async () => {
  await createRepository(join(dir, 'seed'), { 'a.js': 'a\n', 'lock.json': 'old\n', gone: 'x\n', file: 'x\n' });
  base = await mirror.fetchBranch({ url: join(dir, 'seed'), token: async () => '', signal }, 'main');
});
afterAll(() => rmSync(dir, { recursive: true }));

const SETUP = `echo new > lock.json; mkdir -p test/fixtures 'big [1]' vendor; echo 1 > test/fixtures/made
  for n in $(seq 201); do echo $n > "big [1]/$n"; done; git init -q vendor/tool`;

function newWorkspace(base) {
  const place = mkdtempSync(join(dir, 'place-'));
  mkdirSync(join(place, 'exchange'));
  const workspace = new Workspace({
    folder: join(place, 'work'),
    exchange: join(place, 'exchange'),
    sandbox,
    mirror,
    env: {},
  });
  const sh = (script) =>
    execFileSync('sh', ['-ec', script], { cwd: workspace.checkout.treeFolder, encoding: 'utf8', stdio: 'pipe' });
  async function changes() {
    await workspace.save(base, []);
    const staging = await Staging.create(mkdtempSync(join(place, 'scratch-')), mirror);
    const commit = await staging.import(join(workspace.exchange, TREE_FILE));
    return (
      await staging.git(['-c', 'core.quotePath=false', 'diff', '--name-status', '--no-renames', base, commit])
    ).split('\n');
  }
  return { workspace, sh, changes };
}

async function afterSetup() {
  const made = newWorkspace(base);
  const clean = await made.workspace.checkOut(base, 'work', signal);
  made.sh(SETUP);
  await made.workspace.markClean(signal);
  return { ...made, clean };
}

test('what setup made or changed is no change', async () => {
  const { workspace, clean } = await afterSetup();
  expect(await workspace.save(base, [])).toBe(clean);
  expect(await workspace.skipped()).toBe('');
});

test("the agent's edits are taken, also beside setup's files, and come back in another workspace", async () => {
  const first = await afterSetup();
  first.sh(
    `echo b > a.js; rm gone file; mkdir file; echo 1 > file/inner; echo 1 > 'test/nëw one.js'; echo 1 > 'big [1]/more'`,
  );
  const expected = ['M\ta.js', 'D\tfile', 'A\tfile/inner', 'D\tgone', 'A\ttest/nëw one.js'];
  expect(await first.changes()).toEqual(expected);

  const second = await afterSetup();
  copyFileSync(join(first.workspace.exchange, TREE_FILE), join(second.workspace.exchange, TREE_FILE));
  await second.workspace.restoreEdits(base, signal);
  expect(second.sh('cat a.js lock.json test/fixtures/made')).toBe('b\nnew\n1\n');
  expect(await second.changes()).toEqual(expected);
  second.sh('echo newer > lock.json');
  expect(await second.changes()).toContain('M\tlock.json');
});

test('a folder that git cannot take is named, and does not cost the other edits', async () => {
  const { workspace, sh, changes } = await afterSetup();
  sh('git init -q fixture; echo b > a.js');
  expect(await changes()).toEqual(['M\ta.js']);
  expect(await workspace.skipped()).toContain('fixture');
});

test('with no setup, an edit in the second of the checkout is taken, and committed line endings are no change', async () => {
  const seed = join(dir, 'crlf');
  await createRepository(seed, { 'a.js': 'a\n', 'dos.txt': 'line\r\n' });
  writeFileSync(join(seed, '.gitattributes'), '*.txt text\n');
  await git(seed, ['add', '.gitattributes']);
  await git(seed, ['commit', '--quiet', '--message', 'Ask for other line endings']);
  const commit = await mirror.fetchBranch({ url: seed, token: async () => '', signal }, 'main');
  const { workspace, sh, changes } = newWorkspace(commit);

  await workspace.checkOut(commit, 'work', signal);
  sh('echo b > a.js; touch -d tomorrow dos.txt');

  expect(await changes()).toEqual(['M\ta.js']);
});
