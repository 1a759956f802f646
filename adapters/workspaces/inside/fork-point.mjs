import { readFileSync, writeFileSync } from 'node:fs';
import { statOf } from './files.mjs';
import { asText, attempt } from './git.mjs';

/** @import { RunOptions } from './git.mjs' */

const BASE_BRANCH = 'refs/remotes/origin/HEAD';
/** In `.git`, so that a checkpoint takes it to another host. */
const NOTED = '.git/control-fork-point';

/**
 * The newest commit of the base branch in the agent's own history. One that was force-pushed away since the agent
 * pulled it comes first, so that the host sees it among the commit's parents. Empty when git cannot tell.
 * @param {RunOptions} agents
 */
export function noteForkPoint(agents) {
  const lines = (/** @type {string[]} */ ...args) => attempt('git', args, agents).output.split('\n').filter(Boolean);
  const [branch] = lines('symbolic-ref', '--quiet', BASE_BRANCH);
  if (!branch) return '';
  const logged = [`.git/logs/${asText(branch)}`, NOTED].flatMap(
    (file) => textOf(file).match(/\b[0-9a-f]{40}\b/g) ?? [],
  );
  const tips = lines('rev-list', '--no-walk', '--ignore-missing', BASE_BRANCH, ...new Set(logged));
  const heads = ['HEAD', ...(statOf('.git/MERGE_HEAD') ? ['MERGE_HEAD'] : [])];
  const shared = heads.flatMap((head) => lines('merge-base', '--all', head, ...tips));
  const newest = shared.length > 1 ? lines('merge-base', '--independent', ...shared) : shared;
  const isWithdrawn = (/** @type {string} */ commit) => lines('rev-list', '-1', commit, `^${BASE_BRANCH}`).length > 0;
  const found = (newest.length > 1 && newest.find(isWithdrawn)) || (newest[0] ?? '');
  if (found) writeFileSync(NOTED, found);
  return found;
}

/** @param {string} file */
function textOf(file) {
  try {
    return readFileSync(file, 'latin1');
  } catch {
    return '';
  }
}
