import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isWithin } from './host-paths.ts';
import type { Mount } from './sandbox.ts';

/** Bubblewrap's arguments for one mount, without the hidden paths (real locations) that lie under it. */
export function mountArguments(mount: Mount, hidden: string[]): string[] {
  const host = realpathSync.native(mount.host);
  const under = hidden.filter((path) => path !== host && isWithin(path, host));
  if (!mount.writable) return ['--ro-bind', host, mount.inside, ...leaveOut(host, mount.inside, under)];
  const outermost = under.filter((path) => !under.some((other) => other !== path && isWithin(path, other)));
  const covers = outermost.flatMap((path) => cover(path, join(mount.inside, relative(host, path))));
  return ['--bind', host, mount.inside, ...covers];
}

/**
 * The folder that holds a hidden path is rebuilt from its other entries. Covering the path instead would not last:
 * the cover falls off when the host replaces the file, and a path that does not exist yet cannot be covered.
 */
function leaveOut(host: string, inside: string, hidden: string[]): string[] {
  const under = hidden.filter((path) => isWithin(path, host));
  if (under.length === 0 || !statSync(host).isDirectory()) return [];
  const leads = [...new Set(under.map((path) => relative(host, path).split('/')[0] ?? ''))];
  const isHidden = (name: string): boolean => under.includes(join(host, name));
  const deeper = (name: string): string[] => leaveOut(join(host, name), join(inside, name), under);
  if (leads.every((name) => !isHidden(name) && existsSync(join(host, name)))) return leads.flatMap(deeper);

  const entries = readdirSync(host, { withFileTypes: true }).flatMap((entry) => {
    const [from, to] = [join(host, entry.name), join(inside, entry.name)];
    if (isHidden(entry.name)) return [];
    if (entry.isSymbolicLink()) return ['--symlink', readlinkSync(from), to];
    return ['--ro-bind-try', from, to, ...deeper(entry.name)];
  });
  return ['--tmpfs', inside, ...entries, '--remount-ro', inside];
}

function cover(host: string, inside: string): string[] {
  const found = lstatSync(host, { throwIfNoEntry: false });
  if (!found) return [];
  return found.isDirectory() ? ['--tmpfs', inside, '--remount-ro', inside] : ['--ro-bind', '/dev/null', inside];
}
