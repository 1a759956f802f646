// What the agent did inside submodules, which no commit of this repository can hold.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { statOf } from './files.mjs';
import { asText, attempt, GITLINK, git, splitNul } from './git.mjs';

/** @import { RunOptions } from './git.mjs' */

/**
 * Whether the commit came from the submodule's own repository. One that is not checked out is left to verification.
 * @param {string} path
 * @param {string} commit
 */
export function isPublished(path, commit) {
  if (!statOf(`${path}/.git`)) return true;
  const cwd = asText(path);
  try {
    const gitFolder = asText(git(['rev-parse', '--absolute-git-dir'], { cwd }));
    const mirror = readFileSync(join(gitFolder, 'objects/info/alternates'), 'utf8').trim();
    return attempt('git', ['cat-file', '-e', commit], { cwd, env: { GIT_OBJECT_DIRECTORY: mirror } }).status === 0;
  } catch {
    return false;
  }
}

/**
 * @param {string[]} touched The files that were written or deleted since set-up.
 * @param {RunOptions} repository
 * @param {string} [prefix] Where that repository is.
 * @returns {string[]}
 */
export function editsInSubmodules(touched, repository, prefix = '') {
  if (!statOf(`${prefix}.gitmodules`)) return [];
  const entries = splitNul(attempt('git', ['ls-files', '-z', '--stage'], repository).output);
  return entries
    .filter((entry) => entry.startsWith(GITLINK))
    .flatMap((entry) => {
      const folder = `${prefix}${entry.slice(entry.indexOf('\t') + 1)}/`;
      const inside = touched.filter((path) => path.startsWith(folder) && !path.endsWith('/'));
      if (inside.length === 0 || !statOf(folder)) return [];
      if (!statOf(`${folder}.git`)) return inside.filter(statOf);
      const submodule = { cwd: asText(folder), env: { GIT_OPTIONAL_LOCKS: '0' } };
      const status = attempt(
        'git',
        ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'],
        submodule,
      );
      const changed = splitNul(status.output).map((line) => folder + line.slice(3));
      // A submodule's own submodule is listed as one path.
      const edited = changed.filter((path) => inside.some((file) => `${file}/`.startsWith(path.replace(/\/?$/, '/'))));
      const deeper = editsInSubmodules(inside, submodule, folder);
      return [...edited.filter((path) => !deeper.some((file) => file.startsWith(`${path}/`))), ...deeper];
    });
}
