// All that the agent has changed since set-up, its index and ignore rules too, so that another host can go on from it.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { onDisk, parentsOf, remove, statOf } from './files.mjs';
import { asBytes, asText, attempt, git, joinNul, splitNul } from './git.mjs';
import { dirs } from './job.mjs';
import { CHECKOUT_FILE, CONVERSATION_FILE } from './names.mjs';

/** @import { RunOptions } from './git.mjs' */

const CONTENTS = '.control-checkpoint.json';
const MAX_FILES_IN_IGNORED_FOLDER = 1000;
const MAX_IGNORED_BYTES = 20 * 1024 * 1024;

/**
 * @param {string[]} touched The files that were written or deleted since set-up.
 * @param {RunOptions} agents
 */
export function archiveCheckout(touched, agents) {
  const outsideObjects = touched.filter((path) => !path.startsWith('.git/objects/'));
  const { kept, dropped } = withoutLargeIgnored(outsideObjects, agents);
  const folders = kept.filter((path) => path.endsWith('/') && statOf(path.slice(0, -1))?.isDirectory());
  writeFileSync(join(dirs.temp, CONTENTS), JSON.stringify({ paths: kept, folders, dropped }));
  // The objects go last, so that they are no older than the refs and the index that name them.
  const objects = statOf('.git/objects') ? ['.git/objects'] : [];
  pack(join(dirs.exchange, CHECKOUT_FILE), '.', kept.filter(isFile), [...objects, '-C', dirs.temp, CONTENTS]);
}

/**
 * Returns the ignored files and folders that were too large to keep.
 * @returns {string[]}
 */
export function restoreCheckout() {
  const archive = join(dirs.exchange, CHECKOUT_FILE);
  /** @type {{ paths: string[], folders: string[], dropped: string[] }} */
  const { paths, folders, dropped } = JSON.parse(asText(tar(['-xzOf', archive, CONTENTS])));
  for (const path of paths) if (!parentsOf(path).some(isFile)) remove(path);
  for (const folder of folders) if (!parentsOf(folder).some(isFile)) mkdirSync(onDisk(folder), { recursive: true });
  tar(['-xzf', archive, '--no-same-owner']);
  remove(CONTENTS);
  return dropped.map(asText);
}

/**
 * The user's git settings go with the conversation, as they hold ignore rules.
 * @param {string[]} conversations
 */
export function archiveHome(conversations) {
  const { home } = dirs;
  const asAgent = { env: { HOME: home, GIT_CONFIG_GLOBAL: undefined } };
  const named = attempt(
    'git',
    ['config', '--type=path', '--get-regexp', '^core\\.(excludes|attributes)file$'],
    asAgent,
  );
  const files = [...asText(named.output).matchAll(/ (.+)/g)].map(([, path = '']) => relative(home, path));
  const paths = [...conversations, '.gitconfig', '.config/git', ...files.filter((path) => !path.startsWith('..'))];
  const present = paths.filter((path) => existsSync(join(home, path)));
  pack(join(dirs.exchange, CONVERSATION_FILE), home, present.map(asBytes), []);
}

export function restoreHome() {
  tar(['-xzf', join(dirs.exchange, CONVERSATION_FILE), '--no-same-owner', '-C', dirs.home]);
}

/**
 * An ignored file may yet be added, so small ones are kept. Dependencies and build output can be made again.
 * @param {string[]} paths
 * @param {RunOptions} agents
 */
function withoutLargeIgnored(paths, agents) {
  const listing = git(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'], agents);
  const ignored = new Set(splitNul(listing));
  const groups = Map.groupBy(paths, (path) =>
    [...parentsOf(path).map((folder) => `${folder}/`), path].find((root) => ignored.has(root)),
  );
  const sized = [...groups].flatMap(([root, files]) => {
    return root ? { root, files, bytes: files.reduce((sum, path) => sum + (statOf(path)?.size ?? 0), 0) } : [];
  });
  let room = MAX_IGNORED_BYTES;
  const small = [];
  const dropped = [];
  for (const { root, files, bytes } of sized.sort((a, b) => a.bytes - b.bytes)) {
    if (files.length > MAX_FILES_IN_IGNORED_FOLDER || bytes > room) dropped.push(root);
    else {
      room -= bytes;
      small.push(...files);
    }
  }
  return { kept: [...(groups.get(undefined) ?? []), ...small], dropped };
}

/** @param {string} path */
function isFile(path) {
  return statOf(path)?.isDirectory() === false && !parentsOf(path).some((up) => statOf(up)?.isSymbolicLink());
}

/**
 * @param {string} archive
 * @param {string} cwd
 * @param {string[]} paths
 * @param {string[]} more Operands for what follows them.
 */
function pack(archive, cwd, paths, more) {
  // BSD's tar lacks the flag, and needs none.
  const tolerant = process.platform === 'linux' ? ['--ignore-failed-read'] : [];
  const create = ['-czf', archive, ...tolerant, '--null', '-T', '-', ...more];
  const { status, complaint } = attempt('tar', create, { cwd, input: joinNul(paths) });
  // 1 means that a file changed while it was read, as those of a running agent do.
  if (status !== 0 && status !== 1) throw new Error(complaint);
}

/** @param {string[]} args */
function tar(args) {
  const { status, output, complaint } = attempt('tar', args);
  if (status !== 0) throw new Error(complaint);
  return output;
}
