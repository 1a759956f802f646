import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { readBaseline } from './baseline.mjs';
import { checkOutSubmodules, takeUnpublished } from './clone.mjs';
import { listFiles, onDisk, remove } from './files.mjs';
import { ABSENT, asText, differences, GITLINK, git, joinNul, setEntries } from './git.mjs';
import { dirs } from './job.mjs';
import { agentsGit } from './scratch-git.mjs';
import { workTree } from './work-tree.mjs';

/** @import { ApplyRequest } from '../requests.ts' */

/**
 * Edits a checkout that is as set-up left it, until its work is the commit's tree.
 * @param {ApplyRequest} request
 */
export function apply({ base, commit, submodules }) {
  takeUnpublished();
  const changes = differences(['diff-tree', '-r', base, commit]);
  for (const { path, after } of changes) if (after === ABSENT) remove(path);
  const index = { env: { GIT_INDEX_FILE: join(dirs.temp, 'edits') } };
  git(['read-tree', commit], index);
  const written = changes.filter(({ after }) => after !== ABSENT && !after.startsWith(GITLINK));
  git(['checkout-index', '--force', '-z', '--stdin'], { ...index, input: joinNul(written.map(({ path }) => path)) });

  const pins = changes.filter(({ after }) => after.startsWith(GITLINK));
  const isMoved = (/** @type {string} */ path) => pins.some((pin) => `${path}/`.startsWith(`${asText(pin.path)}/`));
  for (const { path } of pins) {
    // Git keeps the pin of an empty folder.
    if (!submodules.some((submodule) => submodule.path === asText(path))) remove(path);
    mkdirSync(onDisk(path), { recursive: true });
  }
  setEntries(pins, 'after');
  checkOutSubmodules(submodules.filter(({ path }) => isMoved(path)));

  // Only what would otherwise stay out is staged: files that are ignored, or are just as set-up made them.
  const agents = agentsGit(base);
  const { tree } = workTree(base, readBaseline(base), listFiles(), agents);
  setEntries(differences(['diff-tree', '-r', tree, commit], agents), 'after');
}
