import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { archiveCheckout } from './archive.mjs';
import { readBaseline } from './baseline.mjs';
import { entryOf, listFiles, statOf } from './files.mjs';
import { noteForkPoint } from './fork-point.mjs';
import { asText, attempt, git } from './git.mjs';
import { dirs } from './job.mjs';
import { BUNDLE_REF, LFS_PREFIX, lfsObjectOf, lfsPath, MAX_LFS_POINTER_BYTES, TREE_FILE } from './names.mjs';
import { agentsGit } from './scratch-git.mjs';
import { editsInSubmodules } from './submodules.mjs';
import { workTree } from './work-tree.mjs';

/** @import { Saved } from '../requests.ts' */
/** @import { Difference, RunOptions } from './git.mjs' */

/**
 * Leaves in the exchange folder the work as a commit, its LFS objects, and the archive to go on from.
 * @param {string} base
 * @returns {Saved}
 */
export function save(base) {
  const baseline = readBaseline(base);
  const agents = agentsGit(base);
  const forkPoint = noteForkPoint(agents);
  const stamps = listFiles();
  const { tree, changes, complaints, unpublished } = workTree(base, baseline, stamps, agents);

  const commit = git(['commit-tree', tree, '-p', base, '-m', 'Checkpoint'], agents.own);
  writeFileSync(join(agents.own.folder, BUNDLE_REF), `${commit}\n`);
  git(['bundle', 'create', '--quiet', join(dirs.exchange, TREE_FILE), `${base}..${BUNDLE_REF}`], agents.own);
  for (const oid of lfsObjectsIn(changes, agents.own)) {
    const object = lfsPath(agents.folder, oid);
    if (existsSync(object) && !existsSync(lfsPath(dirs.mirror, oid)))
      copyFileSync(object, join(dirs.exchange, LFS_PREFIX + oid));
  }

  const touched = [...new Set([...baseline.stamps.keys(), ...stamps.keys(), ...baseline.made.keys()])].filter(
    (path) => {
      if (stamps.get(path) === baseline.stamps.get(path)) return false;
      return !baseline.made.has(path) || !stamps.has(path) || entryOf(path) !== baseline.made.get(path);
    },
  );
  archiveCheckout(touched, agents);
  return {
    tree,
    skipped: complaints.join('\n'),
    inSubmodules: [...unpublished, ...editsInSubmodules(touched, agents)].map(asText),
    forkPoint,
    hasStash: statOf('.git/logs/refs/stash') !== undefined,
  };
}

/**
 * @param {Difference[]} changes
 * @param {RunOptions} own
 */
function lfsObjectsIn(changes, own) {
  const blobs = changes.filter(({ after }) => after.startsWith('100')).map(({ after }) => after.slice(7));
  if (blobs.length === 0) return [];
  const sizes = git(['cat-file', '--batch-check=%(objectsize)'], { ...own, input: blobs.join('\n') }).split('\n');
  const small = blobs.filter((_, index) => Number(sizes[index]) < MAX_LFS_POINTER_BYTES);
  if (small.length === 0) return [];
  const { output } = attempt('git', ['cat-file', '--batch=next blob'], { ...own, input: small.join('\n') });
  return output.split('next blob\n').flatMap((text) => lfsObjectOf(text) ?? []);
}
