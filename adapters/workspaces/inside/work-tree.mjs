// The tree that `git add -A` gives in the agent's checkout, less what only set-up did.

import { accessSync, constants } from 'node:fs';
import { entryOf, onDisk, parentsOf, statOf } from './files.mjs';
import { ABSENT, asText, attempt, differences, GITLINK, git, joinNul, setEntries, splitNul } from './git.mjs';
import { isPublished } from './submodules.mjs';

/** @import { Baseline } from './baseline.mjs' */
/** @import { Difference, RunOptions } from './git.mjs' */

const ATTRIBUTES = /(^|\/)\.gitattributes$/;

/**
 * @param {string} base
 * @param {Baseline} baseline
 * @param {Map<string, string>} stamps Of the files as they are now.
 * @param {RunOptions} agents The agent's git, on an index that this may change.
 */
export function workTree(base, baseline, stamps, agents) {
  const staged = differences(['diff-index', '--cached', base], agents).filter(
    ({ path, after }) => baseline.staged.get(path) !== after,
  );
  const stagedByAgent = new Set(staged.map(({ path }) => path));
  const hasNewAttributes = [...stamps].some(
    ([path, stamp]) => ATTRIBUTES.test(path) && stamp !== baseline.stamps.get(path),
  );

  /**
   * A file that is byte for byte the base's still differs for git, where .gitattributes asks for other line endings.
   * That is the agent's doing only if it has changed the attributes.
   * @param {string} path
   * @param {string} [inBase]
   */
  function isAgents(path, inBase = ABSENT) {
    if (stagedByAgent.has(path)) return true;
    if (path.endsWith('/')) return ![`${path}.git`, `${path}.git/HEAD`].some((mark) => baseline.stamps.has(mark));
    if (stamps.has(path) && stamps.get(path) === baseline.stamps.get(path)) return false;
    return entryOf(path) !== (baseline.made.get(path) ?? (hasNewAttributes ? undefined : inBase));
  }

  // In two steps, so that set-up's files, which may be a whole node_modules, are never hashed.
  const complaints = add(['--update'], agents);
  // A merge moves a submodule's pin and not its checkout, and `git add` would then undo the merge's change.
  const trailing = staged.filter(({ path, before, after }) => after.startsWith(GITLINK) && entryOf(path) === before);
  setEntries(trailing, 'after', agents);
  const untracked = splitNul(git(['ls-files', '-z', '--others', '--exclude-standard'], agents));
  const added = untracked.filter((path) => isAgents(path));
  complaints.push(...addUntracked(added, agents));

  const all = differences(['diff-index', '--cached', base], agents);
  const unpublished = all
    .filter(({ before, after }) => before.startsWith(GITLINK) && after.startsWith(GITLINK))
    .filter(({ path, after }) => entryOf(path) === after && !isPublished(path, after.slice(GITLINK.length + 1)));
  const changes = all.filter((change) => !unpublished.includes(change) && isAgents(change.path, change.before));
  undo(all, changes, agents);
  return {
    tree: git(['write-tree', '--missing-ok'], agents),
    changes,
    complaints,
    unpublished: unpublished.map(({ path }) => path),
  };
}

/**
 * Returns what git said of the files that it could not take.
 * @param {string[]} args
 * @param {RunOptions} agents
 */
function add(args, agents) {
  const { status, complaint } = attempt('git', ['--literal-pathspecs', 'add', '--ignore-errors', ...args], agents);
  if (status === 0) return [];
  if (status === 1) return [complaint];
  throw new Error(complaint);
}

/**
 * @param {string[]} paths Only a repository inside this one ends with a slash.
 * @param {RunOptions} agents
 */
function addUntracked(paths, agents) {
  const awkward = new Set(paths.filter((path) => path.endsWith('/') || !isReadable(path)));
  const plain = paths.filter((path) => !awkward.has(path));
  const complaints = awkward.size > 0 ? add(['--', ...[...awkward].map(asText)], agents) : [];
  if (plain.length === 0) return complaints;
  // `git add` would match every path against every other.
  const args = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
  const { status, complaint } = attempt('git', args, { ...agents, input: joinNul(plain) });
  if (status !== 0) throw new Error(complaint);
  return [...complaints, ...complaint.split('\n').filter((line) => line.startsWith('Ignoring path'))];
}

/** @param {string} path */
function isReadable(path) {
  try {
    if (statOf(path)?.isFile()) accessSync(onDisk(path), constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Puts the base's entries back for all but the kept changes. A file that set-up deleted stays deleted where the
 * agent has put a folder in its place, or a file in place of its folder.
 * @param {Difference[]} all
 * @param {Difference[]} kept
 * @param {RunOptions} agents
 */
function undo(all, kept, agents) {
  const keptPaths = new Set(kept.map(({ path }) => path));
  const files = new Set(kept.filter(({ after }) => after !== ABSENT).map(({ path }) => path));
  const folders = new Set([...files].flatMap(parentsOf));
  const isInTheWay = (/** @type {string} */ path) => folders.has(path) || parentsOf(path).some((up) => files.has(up));
  const undone = all.filter(({ path }) => !keptPaths.has(path) && !isInTheWay(path));
  setEntries(undone, 'before', agents);
}
