// Paths are held as Latin-1, one character a byte, because a file's name need not be UTF-8.
import { spawnSync } from 'node:child_process';

export const GITLINK = '160000';
/** An entry is a mode and an object id, as `git update-index --index-info` takes them. This one removes the path. */
export const ABSENT = `000000 ${'0'.repeat(40)}`;

export const LFS_FILTER = {
  'filter.lfs.clean': 'git-lfs clean -- %f',
  'filter.lfs.smudge': 'git-lfs smudge -- %f',
  'filter.lfs.process': 'git-lfs filter-process',
  'filter.lfs.required': 'true',
};

/** @typedef {{ env?: NodeJS.ProcessEnv, input?: string, cwd?: string }} RunOptions */
/** @typedef {{ path: string, before: string, after: string }} Difference */

/** @param {string} path */
export const asText = (path) => Buffer.from(path, 'latin1').toString();
/** @param {string} text */
export const asBytes = (text) => Buffer.from(text).toString('latin1');
/** @param {string} output */
export const splitNul = (output) => output.split('\0').slice(0, -1);
/** @param {string[]} items */
export const joinNul = (items) => items.map((item) => `${item}\0`).join('');

/**
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function attempt(program, args, { env, input = '', cwd } = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    env: { ...process.env, ...env },
    input: Buffer.from(input, 'latin1'),
    maxBuffer: 2 ** 29,
  });
  return {
    status,
    output: stdout?.toString('latin1') ?? '',
    complaint: stderr?.toString().trim() || error?.message || '',
  };
}

/**
 * Returns the output, without its last line break.
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function git(args, options) {
  const { status, output, complaint } = attempt('git', args, options);
  if (status !== 0) throw new Error(complaint || `git ${args[0]} did not finish`);
  return output.replace(/\n$/, '');
}

/**
 * Settings that outrank every configuration file, also in submodules.
 * @param {Record<string, string>} settings
 */
export function overriding(settings) {
  const pairs = Object.entries(settings).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return Object.fromEntries([...pairs, ['GIT_CONFIG_COUNT', String(pairs.length / 2)]]);
}

/**
 * @param {string[]} args A diff command of git's plumbing, and what it compares.
 * @param {RunOptions} [options]
 * @returns {Difference[]}
 */
export function differences([command = '', ...rest], options) {
  const raw = git([command, '-z', '--raw', '--no-renames', '--ignore-submodules=dirty', ...rest], options);
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0/g)].map(([, from, to, old, now, path = '']) => {
    return { path, before: `${from} ${old}`, after: `${to} ${now}` };
  });
}

/**
 * Gives each path in the index the entry that it has on one side.
 * @param {Difference[]} changes
 * @param {'before' | 'after'} side
 * @param {RunOptions} [options]
 */
export function setEntries(changes, side, options) {
  if (changes.length === 0) return;
  const input = joinNul(changes.map((change) => `${change[side]}\t${change.path}`));
  git(['update-index', '-z', '--index-info'], { ...options, input });
}
