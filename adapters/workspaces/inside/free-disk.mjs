// Takes back the disk that an agent has filled, at the least cost to its work.

import { chmodSync } from 'node:fs';
import { baselineTime } from './baseline.mjs';
import { namesIn, onDisk, remove, statOf } from './files.mjs';
import { asBytes, asText, attempt, splitNul } from './git.mjs';
import { dirs } from './job.mjs';

/** @import { FreeDiskRequest } from '../requests.ts' */

/** An empty file takes an inode, of which a disk can run out too. */
const SMALLEST_FILE_BYTES = 4096;
const LARGEST_EDIT_BYTES = 2 ** 20;
/** Of what was written since set-up. */
const SHARE_KEPT = 0.1;

/**
 * Removes files that were written since set-up, the largest first. Edits, git's own files and the conversations go
 * only if they alone pass `keepBytes`. Returns the removed files.
 * @param {FreeDiskRequest} request
 */
export function freeDisk({ keepBytes, conversations }) {
  const since = baselineTime();
  const files = [...writtenIn('', since), ...writtenIn(`${asBytes(dirs.home)}/`, since)];
  const listing = attempt('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const inCommit = new Set(splitNul(listing.output));
  const ownFolders = ['.git/', ...conversations.map((folder) => asBytes(`${dirs.home}/${folder}/`))];
  const isWork = (/** @type {{ path: string, bytes: number }} */ { path, bytes }) =>
    ownFolders.some((folder) => path.startsWith(folder)) ||
    (bytes <= LARGEST_EDIT_BYTES && (listing.status === 0 ? inCommit.has(path) : !path.startsWith('/')));

  const written = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const rest = files.filter((file) => !isWork(file));
  const removed = [
    ...shrink(rest, Math.min(keepBytes, written * SHARE_KEPT)),
    ...shrink(files.filter(isWork), keepBytes),
  ];
  return removed.map((path) => asText(path).replace(`${dirs.home}/`, '~/'));
}

/**
 * @param {{ path: string, bytes: number }[]} files
 * @param {number} room
 */
function shrink(files, room) {
  const removed = [];
  let left = room;
  for (const { path, bytes } of files.sort((a, b) => a.bytes - b.bytes)) {
    left -= bytes;
    if (left >= 0) continue;
    remove(path);
    removed.push(path);
  }
  return removed.reverse();
}

/**
 * @param {string} root Empty, or with a slash at its end.
 * @param {number} since
 */
function writtenIn(root, since) {
  const files = [];
  const folders = [root];
  for (const folder of folders) {
    const { mode = 0o700 } = statOf(folder || '.') ?? {};
    if ((mode & 0o700) !== 0o700) chmodSync(onDisk(folder || '.'), mode | 0o700);
    for (const name of namesIn(folder || '.')) {
      const found = statOf(folder + name);
      if (found?.isDirectory()) folders.push(`${folder}${name}/`);
      else if (found && found.ctimeMs > since)
        files.push({ path: folder + name, bytes: Math.max(found.blocks * 512, SMALLEST_FILE_BYTES) });
    }
  }
  return files;
}
