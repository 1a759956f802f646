import { createHash } from 'node:crypto';
import { closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync, rmSync } from 'node:fs';
import { ABSENT, asText, attempt, GITLINK } from './git.mjs';

/** Locks belong to a process that is gone by the time they are read, and LFS keeps copies of files that are there. */
const UNLISTED = /^\.git\/(.*\.lock$|(modules\/.*\/)?lfs$)/s;

/** @param {string} path */
export const onDisk = (path) => (/[\x80-\xff]/.test(path) ? Buffer.from(path, 'latin1') : path);

/** @param {string} path */
export function statOf(path) {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** @param {string} path */
export function remove(path) {
  if (statOf(path)) rmSync(onDisk(path), { recursive: true, force: true });
}

/**
 * Every file and link in the checkout, each with a stamp that any write or move changes. Folders end with a slash.
 * @returns {Map<string, string>}
 */
export function listFiles() {
  const stamps = new Map();
  const folders = [''];
  for (const folder of folders) {
    if (folder) stamps.set(folder, 'folder');
    for (const name of namesIn(folder || '.')) {
      const path = folder + name;
      const found = UNLISTED.test(path) ? undefined : statOf(path);
      if (found?.isDirectory()) folders.push(`${path}/`);
      else if (found?.isFile() || found?.isSymbolicLink())
        stamps.set(path, `${found.ino} ${found.size} ${found.ctimeMs}`);
    }
  }
  return stamps;
}

/** @param {string} folder */
export function namesIn(folder) {
  try {
    return readdirSync(onDisk(folder), 'latin1');
  } catch {
    // The agent may be removing it, or have taken away the right to read it.
    return [];
  }
}

/**
 * The entry that git would make of a path if it converted nothing.
 * @param {string} path
 */
export function entryOf(path) {
  const found = statOf(path);
  if (found?.isSymbolicLink()) {
    const target = readlinkSync(onDisk(path), 'buffer');
    return `120000 ${blobHash(target.length).update(target).digest('hex')}`;
  }
  if (found?.isFile()) return `${found.mode & 0o100 ? '100755' : '100644'} ${hashFile(path, found.size)}`;
  if (!statOf(`${path}/.git`)) return ABSENT;
  return `${GITLINK} ${attempt('git', ['-C', asText(path), 'rev-parse', 'HEAD']).output.trim()}`;
}

/** @param {number} size */
function blobHash(size) {
  return createHash('sha1').update(`blob ${size}\0`);
}

/**
 * @param {string} path
 * @param {number} size
 */
function hashFile(path, size) {
  const hash = blobHash(size);
  const buffer = Buffer.allocUnsafe(Math.min(size + 1, 2 ** 20));
  try {
    const file = openSync(onDisk(path), 'r');
    for (let read = readSync(file, buffer); read > 0; read = readSync(file, buffer))
      hash.update(buffer.subarray(0, read));
    closeSync(file);
  } catch {
    return 'unreadable';
  }
  return hash.digest('hex');
}

/**
 * The folders that a path is in, outermost first.
 * @param {string} path
 */
export function parentsOf(path) {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
