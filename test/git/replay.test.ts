import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { forkPoints } from '../../adapters/git/branch-history.ts';
import { git } from '../../adapters/git/git.ts';
import { withMarkers } from '../../adapters/git/merge.ts';
import { replayChange } from '../../adapters/git/replay.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { createRepository } from '../../simulator/git-repository.ts';

const LIST = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
let dir, repo, staging, start;

beforeEach(async () => {
  dir = mkdtempSync(join(tmpdir(), 'control-replay-'));
  repo = join(dir, 'repo');
  await createRepository(repo, { list: LIST, logo: 'plain\0' });
  start = await git(repo, ['rev-parse', 'HEAD']);
  staging = await Staging.create(dir, { objects: join(repo, '.git/objects') });
});
afterEach(() => rmSync(dir, { recursive: true }));

/** A file that is null is removed. */
async function commit(parent, files) {
  await git(repo, ['checkout', '--quiet', parent]);
  for (const [path, content] of Object.entries(files)) {
    if (content === null) rmSync(join(repo, path));
    else writeFileSync(join(repo, path), content, 'latin1');
  }
  await git(repo, ['add', '--all']);
  await git(repo, ['commit', '--quiet', '--message', 'Change']);
  return git(repo, ['rev-parse', 'HEAD']);
}

function filesOf(tree) {
  const read = (...args) => execFileSync('git', args, { cwd: staging.folder, encoding: 'latin1' });
  const paths = read('ls-tree', '-r', '-z', '--name-only', tree).split('\0').filter(Boolean);
  return Object.fromEntries(paths.map((path) => [path, read('show', `${tree}:${path}`)]));
}

async function replayed(withdrawnFiles, changedFiles) {
  const withdrawn = await commit(start, withdrawnFiles);
  const { tree, conflicts } = await replayChange(staging, await commit(withdrawn, changedFiles), [withdrawn], start);
  return { files: filesOf(tree), conflicts, marked: await withMarkers(staging, tree, conflicts) };
}

test('what was withdrawn is undone, and the change stays', async () => {
  const leaking = `SECRET\n${LIST}`;
  expect(await replayed({ key: 'SECRET\n', list: leaking, logo: null }, { list: `${leaking}eight\n` })).toEqual({
    files: { list: `${LIST}eight\n`, logo: 'plain\0' },
    conflicts: [],
    marked: [],
  });
});

test("markers show the change's own lines, byte for byte, and none that were withdrawn", async () => {
  const { files, marked } = await replayed({ list: `SECRET\n${LIST}` }, { list: `SECRET\ncaf\xe9\n${LIST}eight\n` });
  expect(files.list.replace(/ \w{40}/g, '')).toBe(`<<<<<<<\ncaf\xe9\n=======\n>>>>>>>\n${LIST}eight\n`);
  expect(marked).toEqual(['list']);
});

test.each([
  ['edits a withdrawn file', { 'a key': 'SECRET\n' }, { 'a key': 'SECRET\nmore\n' }, ['a key']],
  ['renames a withdrawn file', { key: 'SECRET\n' }, { key: null, moved: 'SECRET\n' }, ['moved']],
  ['edits a withdrawn version of a binary file', { logo: 'SECRET\0' }, { logo: 'SECRET\0more' }, ['logo']],
])("a change that %s conflicts, and the tree is the base's", async (_name, withdrawn, changed, conflicts) => {
  expect(await replayed(withdrawn, changed)).toEqual({ files: filesOf(start), conflicts, marked: [] });
});

test('a branch that has both the old base and the new one gives only its own change', async () => {
  const withdrawn = await commit(start, { key: 'SECRET\n' });
  const newer = await commit(start, { news: '1\n' });
  const newest = await commit(newer, { news: '2\n' });
  await commit(withdrawn, { work: 'done\n' });
  await git(repo, ['merge', '--quiet', '--no-edit', newer]);
  const head = await git(repo, ['rev-parse', 'HEAD']);
  const forks = await forkPoints(staging.folder, head, [newest, withdrawn]);
  const { tree, conflicts } = await replayChange(staging, head, forks, newest);
  expect([filesOf(tree), conflicts]).toEqual([{ ...filesOf(newest), work: 'done\n' }, []]);
});
