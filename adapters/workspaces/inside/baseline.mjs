// The checkout as `install` and `setup` left it, against which the agent's work is told from theirs.
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryOf, listFiles, parentsOf } from './files.mjs';
import { ABSENT, asText, attempt, differences, GITLINK, git, joinNul, splitNul } from './git.mjs';
import { agentsGit, copyIndex, ownGit } from './scratch-git.mjs';

/** @import { Places } from '../requests.ts' */

/**
 * @typedef {object} Baseline
 * @property {Map<string, string>} stamps Of every file, ignored ones too.
 * @property {Map<string, string>} made The entries of what set-up changed and git would have taken.
 * @property {Map<string, string>} staged The entries that set-up itself staged.
 */

const BASELINE = 'baseline.json';
const FIRST_INDEX = 'first-index';

/**
 * @param {string} base
 * @param {Places} places
 */
export function markBaseline(base, places) {
  const agents = agentsGit(places, base);
  const staged = differences(['diff-index', '--cached', base], agents);
  const tracked = differences(['diff-index', base], agents).map(({ path }) => path);
  const untracked = splitNul(git(['ls-files', '-z', '--others', '--exclude-standard'], agents));
  const made = [...tracked, ...untracked.filter((path) => !path.endsWith('/'))];
  writeBaseline(places, {
    stamps: listFiles(),
    made: new Map(made.map((path) => [path, entryOf(path)])),
    staged: new Map(staged.map(({ path, after }) => [path, after])),
  });
}

/**
 * For a checkout in which nothing will run before the agent.
 * @param {Places} places
 */
export function markUntouched(places) {
  writeBaseline(places, { stamps: listFiles(), made: new Map(), staged: new Map() });
}

/**
 * @param {string} base
 * @param {Places} places
 * @returns {Baseline}
 */
export function readBaseline(base, places) {
  if (!existsSync(join(places.tracker, BASELINE))) writeBaseline(places, fromVersion1(base, places));
  const { stamps, made, staged } = JSON.parse(readFileSync(join(places.tracker, BASELINE), 'utf8'));
  return { stamps: new Map(stamps), made: new Map(made), staged: new Map(staged) };
}

/**
 * @param {string} base
 * @param {Places} places
 */
export function hasBaseline(base, places) {
  try {
    return readBaseline(base, places).stamps.size > 0;
  } catch {
    return false;
  }
}

/**
 * When set-up ended, by the clock that files get their times from.
 * @param {Places} places
 */
export function baselineTime({ tracker }) {
  return statSync(join(tracker, BASELINE)).mtimeMs;
}

/**
 * Keeps the index where set-up cannot reach it, as a mark in it could hide a change.
 * @param {Places} places
 */
export function keepFirstIndex({ tracker }) {
  copyIndex('.git/index', join(tracker, FIRST_INDEX));
}

/**
 * The tracked files that are no longer as they were checked out.
 * @param {Places} places
 */
export function alteredFiles(places) {
  const own = ownGit(places);
  copyIndex(join(places.tracker, FIRST_INDEX), join(own.folder, 'index'));
  git(['update-index', '-q', '--refresh'], own);
  const altered = git(['diff-files', '-z', '--raw', '--no-renames', '--ignore-submodules=untracked'], own);
  return [...altered.matchAll(/:(\d+) \d+ (\w+) \w+ \w\0([^\0]*)\0/g)]
    .filter(([, mode, id, path = '']) => mode === GITLINK || entryOf(path) !== `${mode} ${id}`)
    .map(([, , , path = '']) => asText(path));
}

/**
 * @param {Places} places
 * @param {Baseline} baseline
 */
function writeBaseline({ tracker }, { stamps, made, staged }) {
  const file = join(tracker, BASELINE);
  writeFileSync(`${file}.new`, JSON.stringify({ stamps: [...stamps], made: [...made], staged: [...staged] }));
  renameSync(`${file}.new`, file);
}

/**
 * Migrates a workspace of release 0.1.0, whose tracker is a git folder with the tree after set-up, and with
 * set-up's large folders as ignore rules.
 * @param {string} base
 * @param {Places} places
 * @returns {Baseline}
 */
function fromVersion1(base, { tracker }) {
  const old = { env: { GIT_DIR: tracker, GIT_WORK_TREE: process.cwd(), GIT_INDEX_FILE: join(tracker, 'migration') } };
  const afterSetup = readFileSync(join(tracker, 'after-setup'), 'utf8').trim();
  git(['read-tree', afterSetup], old);
  git(['update-index', '-q', '--refresh'], old);
  // Restored work went into the tracker's index alone, which is all that kept an ignored file in it.
  const forced = differences(['diff-index', '--cached', '--diff-filter=A', afterSetup], {
    env: { ...old.env, GIT_INDEX_FILE: join(tracker, 'index') },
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
