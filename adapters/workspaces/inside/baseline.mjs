// The checkout as `install` and `setup` left it, against which the agent's work is told from theirs.

import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryOf, listFiles, parentsOf } from './files.mjs';
import { ABSENT, asText, attempt, differences, GITLINK, git, joinNul, splitNul } from './git.mjs';
import { dirs } from './job.mjs';
import { agentsGit, copyIndex, ownGit } from './scratch-git.mjs';

/**
 * @typedef {object} Baseline
 * @property {Map<string, string>} stamps Of every file, ignored ones too.
 * @property {Map<string, string>} made The entries of what set-up changed and git would have taken.
 * @property {Map<string, string>} staged The entries that set-up itself staged.
 */

const BASELINE = 'baseline.json';
const FIRST_INDEX = 'first-index';

/** @param {string} base */
export function markBaseline(base) {
  const agents = agentsGit(base);
  const staged = differences(['diff-index', '--cached', base], agents);
  const tracked = differences(['diff-index', base], agents).map(({ path }) => path);
  const untracked = splitNul(git(['ls-files', '-z', '--others', '--exclude-standard'], agents));
  const made = [...tracked, ...untracked.filter((path) => !path.endsWith('/'))];
  writeBaseline({
    stamps: listFiles(),
    made: new Map(made.map((path) => [path, entryOf(path)])),
    staged: new Map(staged.map(({ path, after }) => [path, after])),
  });
}

/** For a checkout in which nothing will run before the agent. */
export function markUntouched() {
  writeBaseline({ stamps: listFiles(), made: new Map(), staged: new Map() });
}

/**
 * @param {string} base
 * @returns {Baseline}
 */
export function readBaseline(base) {
  if (!existsSync(join(dirs.tracker, BASELINE))) writeBaseline(fromVersion1(base));
  const { stamps, made, staged } = JSON.parse(readFileSync(join(dirs.tracker, BASELINE), 'utf8'));
  return { stamps: new Map(stamps), made: new Map(made), staged: new Map(staged) };
}

/** @param {string} base */
export function hasBaseline(base) {
  try {
    return readBaseline(base).stamps.size > 0;
  } catch {
    return false;
  }
}

/** When set-up ended, by the clock that files get their times from. */
export function baselineTime() {
  return statSync(join(dirs.tracker, BASELINE)).mtimeMs;
}

/** Keeps the index where set-up cannot reach it, as a mark in it could hide a change. */
export function keepFirstIndex() {
  copyIndex('.git/index', join(dirs.tracker, FIRST_INDEX));
}

/** The tracked files that are no longer as they were checked out. */
export function alteredFiles() {
  const own = ownGit();
  copyIndex(join(dirs.tracker, FIRST_INDEX), join(own.folder, 'index'));
  git(['update-index', '-q', '--refresh'], own);
  return differences(['diff-files', '--ignore-submodules=untracked'], own)
    .filter(({ path, before }) => before.startsWith(GITLINK) || entryOf(path) !== before)
    .map(({ path }) => asText(path));
}

/** @param {Baseline} baseline */
function writeBaseline({ stamps, made, staged }) {
  const file = join(dirs.tracker, BASELINE);
  writeFileSync(`${file}.new`, JSON.stringify({ stamps: [...stamps], made: [...made], staged: [...staged] }));
  renameSync(`${file}.new`, file);
}

/**
 * Migrates a workspace of release 0.1.0, whose tracker is a git folder with the tree after set-up, and with
 * set-up's large folders as ignore rules.
 * @param {string} base
 * @returns {Baseline}
 */
function fromVersion1(base) {
  const old = {
    env: { GIT_DIR: dirs.tracker, GIT_WORK_TREE: process.cwd(), GIT_INDEX_FILE: join(dirs.tracker, 'migration') },
  };
  const afterSetup = readFileSync(join(dirs.tracker, 'after-setup'), 'utf8').trim();
  git(['read-tree', afterSetup], old);
  git(['update-index', '-q', '--refresh'], old);
  // Restored work went into the tracker's index alone, which is all that kept an ignored file in it.
  const forced = differences(['diff-index', '--cached', '--diff-filter=A', afterSetup], {
    env: { ...old.env, GIT_INDEX_FILE: join(dirs.tracker, 'index') },
  });
  const ignored = splitNul(
    attempt('git', ['check-ignore', '-z', '--stdin'], { input: joinNul(forced.map(({ path }) => path)) }).output,
  );
  attempt('git', ['update-index', '--add', '--remove', '-z', '--stdin'], { input: joinNul(ignored) });
  const edited = new Set([
    ...ignored,
    ...splitNul(git(['ls-files', '-z', '--modified', '--others', '--exclude-standard'], old)),
  ]);
  const isEdited = (/** @type {string} */ path) =>
    edited.has(path) || parentsOf(path).some((folder) => edited.has(`${folder}/`));
  const stamps = listFiles();
  // An empty stamp matches no file, so these count as written or deleted since.
  for (const path of [...edited, ...stamps.keys()])
    if (isEdited(path) || path.startsWith('.git/')) stamps.set(path, '');
  const made = differences(['diff-tree', '-r', base, afterSetup], old).map(({ path, after }) => {
    return /** @type {const} */ ([path, after === ABSENT || edited.has(path) ? after : entryOf(path)]);
  });
  return { stamps, made: new Map(made), staged: new Map() };
}
