import { hash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attempt, git, LFS_FILTER, overriding } from './git.mjs';
import { dirs } from './job.mjs';

/** No hook or file monitor of the agent's runs, and git writes nothing of its own accord. */
export const QUIET = {
  'core.fsmonitor': 'false',
  'core.splitIndex': 'false',
  'core.untrackedCache': 'false',
  'core.safecrlf': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

/** Ends with 128 if git cannot read its settings or its packed refs. */
const READ_REFS = ['rev-parse', '--quiet', '--verify', 'refs/control/none'];

/** A git folder of Control's own for the working directory, with none of the agent's settings. */
export function ownGit() {
  const folder = join(dirs.temp, 'git');
  for (const part of ['objects/info', 'refs/control']) mkdirSync(join(folder, part), { recursive: true });
  writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/unused\n');
  const borrowed = [resolve('.git/objects'), join(dirs.mirror, 'objects')].filter((path) => existsSync(path));
  writeFileSync(join(folder, 'objects/info/alternates'), borrowed.join('\n'));
  return { folder, env: { GIT_DIR: folder, GIT_WORK_TREE: process.cwd(), ...forced(folder) } };
}

/**
 * The agent's git, with its settings and ignore rules, but on a copy of its index, so that it notices nothing.
 * Where it has no usable `.git`, it is as if it had staged nothing.
 * @param {string} base
 */
export function agentsGit(base) {
  const own = ownGit();
  const index = join(dirs.temp, 'index');
  const folder = resolve('.git');
  const env = {
    ...own.env,
    ...forced(folder),
    ...{ GIT_DIR: folder, GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(own.folder, 'objects') },
    ...{ HOME: dirs.home, GIT_CONFIG_GLOBAL: undefined },
  };
  if (existsSync('.git/index')) copyIndex('.git/index', index);
  // Without the refresh, git would store a copy of each file that was only touched.
  const refresh = ['update-index', '-q', '--unmerged', '--refresh'];
  const isUsable =
    isWholeIndex(index) && [READ_REFS, refresh].every((args) => attempt('git', args, { env }).status !== 128);
  if (isUsable) return { own, folder, env };
  git(['read-tree', base], own);
  attempt('git', refresh, own);
  return { own, ...own };
}

/**
 * Git reads an index that is cut short without looking at its checksum, which `index.skipHash` leaves at zero.
 * @param {string} file
 */
export function isWholeIndex(file) {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  const bytes = readFileSync(file);
  const checksums = [hash('sha1', bytes.subarray(0, -20), 'buffer'), hash('sha256', bytes.subarray(0, -32), 'buffer')];
  return [...checksums, Buffer.alloc(20)].some((sum) => sum.equals(bytes.subarray(-sum.length)));
}

/**
 * Git mistrusts entries that are no older than the index, so the copy must not look newer.
 * @param {string} from
 * @param {string} to
 */
export function copyIndex(from, to) {
  const writtenAt = Math.floor(statSync(from).mtimeMs / 1000);
  copyFileSync(from, to);
  utimesSync(to, writtenAt, writtenAt);
}

/** @param {string} gitFolder */
function forced(gitFolder) {
  const folders = { 'core.hooksPath': join(dirs.temp, 'hooks'), 'lfs.storage': join(gitFolder, 'lfs') };
  return overriding({ ...QUIET, ...LFS_FILTER, ...folders });
}
