// Makes the working directory a clone of the host's mirror, with its submodules.

import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { namesIn, remove, statOf } from './files.mjs';
import { asBytes, attempt, git, LFS_FILTER } from './git.mjs';
import { dirs } from './job.mjs';
import { LFS_PREFIX, lfsPath } from './names.mjs';
import { isWholeIndex } from './scratch-git.mjs';

/** @import { CloneRequest, Origin, Source, SubmoduleSource } from '../requests.ts' */

const ASIDE = '.git/aside';
/** `git submodule update` fetches from no local path without this. */
const MAY_FETCH_MIRROR = ['--config', 'protocol.file.allow=always'];

/** @param {CloneRequest} request */
export function clone({ source, baseBranch, branch, commit, submodules, installed }) {
  cloneInto('.', source, ['--branch', baseBranch]);
  writeFileSync('.git/refs/remotes/origin/HEAD', `ref: refs/remotes/origin/${baseBranch}\n`);
  takeUnpublished();
  // The commit wins over all that `install` made, but for its inputs: a lock file that it rewrote stays rewritten.
  const kept = installed.filter((path) => statOf(asBytes(path))?.isFile());
  for (const path of kept) move(path, join(ASIDE, path));
  git(['checkout', '--quiet', '--force', '-B', branch, commit]);
  checkOutSubmodules(submodules);
  for (const path of kept) move(join(ASIDE, path), path);
  remove(ASIDE);
}

/**
 * Leaves nothing in the checkout but these files.
 * @param {string[]} paths
 */
export function keepOnly(paths) {
  for (const path of paths) move(path, join(ASIDE, path));
  for (const name of namesIn('.')) if (name !== '.git') remove(name);
  for (const name of existsSync(ASIDE) ? readdirSync(ASIDE) : []) move(join(ASIDE, name), name);
  remove('.git');
}

/** Copies in the git and LFS objects that the mirror does not have. */
export function takeUnpublished() {
  const { staging, exchange } = dirs;
  if (staging)
    cpSync(staging, '.git/objects', { recursive: true, force: false, filter: (path) => basename(path) !== 'info' });
  for (const name of readdirSync(exchange).filter((each) => each.startsWith(LFS_PREFIX))) {
    const target = lfsPath('.git', name.slice(LFS_PREFIX.length));
    mkdirSync(dirname(target), { recursive: true });
    copyFileSync(join(exchange, name), target);
  }
}

/** @param {SubmoduleSource[]} submodules Each after the one that it is in. */
export function checkOutSubmodules(submodules) {
  for (const { path, commit, ...source } of submodules) {
    const cwd = path;
    if (!existsSync(join(path, '.git'))) cloneInto(path, source, MAY_FETCH_MIRROR);
    else borrowFrom(git(['rev-parse', '--absolute-git-dir'], { cwd }), join(dirs.mirror, source.mirror));
    git(['checkout', '--quiet', '--force', '--detach', commit], { cwd });
  }
  for (const { path, parent } of submodules) {
    const options = { cwd: parent || '.', env: { GIT_LITERAL_PATHSPECS: '1' } };
    const inParent = parent ? path.slice(parent.length + 1) : path;
    for (const command of ['init', 'absorbgitdirs']) git(['submodule', '--quiet', command, '--', inParent], options);
  }
}

/**
 * What a developer does on coming back to a clone. The agent may have broken its `.git`, which is no reason to stop.
 * @param {Origin} origin
 */
export function catchUp({ url, baseBranch }) {
  if (!statOf('.git')?.isDirectory()) return;
  remove('.git/index.lock');
  borrowFrom('.git', dirs.mirror);
  if (!isWholeIndex('.git/index')) {
    remove('.git/index');
    attempt('git', ['read-tree', 'HEAD']);
  }
  if (attempt('git', ['config', 'remote.origin.url']).status !== 0) {
    attempt('git', ['remote', 'add', 'origin', url]);
    for (const setting of settingsFor(url, dirs.mirror)) attempt('git', ['config', ...setting]);
  }
  attempt('git', ['fetch', '--quiet', '--force', '--prune', '--tags', '--no-recurse-submodules', 'origin']);
  attempt('git', ['remote', 'set-head', 'origin', '--', baseBranch]);
  attempt('git', ['branch', '--', baseBranch, `refs/remotes/origin/${baseBranch}`]);
  if (!statOf('.git/info')) mkdirSync('.git/info');
}

/**
 * The folder may hold what `install` made, and git clones only into an empty one.
 * @param {string} folder
 * @param {Source} source
 * @param {string[]} flags
 */
function cloneInto(folder, { url, mirror: within }, flags) {
  const mirror = join(dirs.mirror, within);
  const gitFolder = join(folder, '.git');
  const draft = `${gitFolder}-draft`;
  for (const path of [gitFolder, draft]) remove(asBytes(path));
  const settings = settingsFor(url, mirror).flatMap((setting) => ['--config', setting.join('=')]);
  git(['clone', '--quiet', '--shared', '--no-checkout', '--template=', ...settings, ...flags, '--', mirror, draft]);
  renameSync(join(draft, '.git'), gitFolder);
  remove(asBytes(draft));
  git(['config', 'remote.origin.url', url], { cwd: folder });
  for (const made of ['info', 'hooks', 'refs/remotes/origin']) mkdirSync(join(gitFolder, made), { recursive: true });
}

/**
 * `git fetch` works, from the mirror.
 * @param {string} url
 * @param {string} mirror
 */
function settingsFor(url, mirror) {
  return Object.entries({
    'user.name': process.env.GIT_AUTHOR_NAME ?? '',
    'user.email': process.env.GIT_AUTHOR_EMAIL ?? '',
    [`url.${mirror}.insteadOf`]: url,
    'remote.origin.pushurl': 'only-Control-pushes',
    // Of other commits than this one, the mirror may have only the pointers.
    'lfs.skipDownloadErrors': 'true',
    ...LFS_FILTER,
  });
}

/**
 * @param {string} gitFolder
 * @param {string} mirror
 */
function borrowFrom(gitFolder, mirror) {
  mkdirSync(join(gitFolder, 'objects/info'), { recursive: true });
  writeFileSync(join(gitFolder, 'objects/info/alternates'), `${mirror}/objects\n`);
}

/**
 * @param {string} from
 * @param {string} to
 */
function move(from, to) {
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}
