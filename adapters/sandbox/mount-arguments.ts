import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isUnder, isWithin, outermost } from './host-paths.ts';
import type { Mount } from './sandbox.ts';

/** Bubblewrap's arguments for these mounts, in order, without the hidden paths (real locations) that lie under them. */
export function mountArguments(mounts: Mount[], hidden: string[]): string[] {
  const words: string[] = [];
  /** Made read-only last, because a later mount may need a mount point in them. */
  let tmpfsFolders = ['/'];

  /**
   * The folder that holds a path to leave out is rebuilt from its other entries. Covering the path would not last:
   * the cover falls off when the host replaces the file, and a path that does not exist yet cannot be covered.
   */
  function leaveOut(host: string, inside: string, paths: string[]): void {
    const under = paths.filter((path) => isUnder(path, host));
    if (under.length === 0 || !statSync(host).isDirectory()) return;
    const leads = new Set(under.map((path) => join(host, relative(host, path).split('/')[0] ?? '')));
    const rebuild = [...leads].some((lead) => under.includes(lead) || !existsSync(lead));
    if (rebuild) mountTmpfs(inside);
    for (const entry of readdirSync(host, { withFileTypes: true })) {
      const [from, to] = [join(host, entry.name), join(inside, entry.name)];
      if (under.includes(from)) continue;
      if (rebuild)
        words.push(...(entry.isSymbolicLink() ? ['--symlink', readlinkSync(from)] : ['--ro-bind-try', from]), to);
      if (entry.isDirectory()) leaveOut(from, to, under);
    }
  }

  /** A writable folder cannot be rebuilt, since new files would not reach the host. */
  function cover(host: string, inside: string): void {
    const found = lstatSync(host, { throwIfNoEntry: false });
    if (found?.isDirectory()) mountTmpfs(inside);
    else if (found) words.push('--ro-bind', '/dev/null', inside);
  }

  function mountTmpfs(inside: string): void {
    words.push('--tmpfs', inside);
    tmpfsFolders.push(inside);
  }

  for (const [index, { host: given, inside, writable }] of mounts.entries()) {
    const host = realpathSync.native(given);
    words.push(writable ? '--bind' : '--ro-bind', host, inside);
    tmpfsFolders = tmpfsFolders.filter((folder) => !isWithin(folder, inside));
    const under = hidden.filter((path) => isUnder(path, host));
    if (writable) {
      for (const path of outermost(under)) cover(path, join(inside, relative(host, path)));
      continue;
    }
    const nested = mounts.slice(index + 1).filter((later) => isUnder(later.inside, inside));
    const missingPoints = nested
      .map((later) => join(host, relative(inside, later.inside)))
      .filter((path) => !existsSync(path));
    leaveOut(host, inside, [...under, ...missingPoints]);
  }
  return [...words, ...tmpfsFolders.flatMap((folder) => ['--remount-ro', folder])];
}
