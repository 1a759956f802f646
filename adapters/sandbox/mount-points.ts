import { lstatSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isWithin } from './host-paths.ts';
import type { Mount, SandboxSpec, SpawnOptions } from './sandbox.ts';

/** The mounts that a caller asked for, outer ones first. Of two at one place, the later wins. */
export function requestedMounts(spec: SandboxSpec, options: SpawnOptions): Mount[] {
  const all = [...(spec.mounts ?? []), ...(options.mounts ?? [])];
  const byPlace = new Map(all.map((mount) => [resolve('/', mount.inside), mount]));
  const mounts = [...byPlace].map(([inside, mount]) => ({ ...mount, host: resolve(mount.host), inside }));
  for (const { host } of mounts) {
    const root = [resolve(spec.workspace), resolve(spec.home)].find((folder) => isWithin(host, folder));
    if (root && !isWithin(realpathSync(host), realpathSync(root))) {
      throw new Error(`${host} cannot be mounted: it is a link that leads out of ${root}`);
    }
  }
  return mounts.sort((a, b) => a.inside.length - b.inside.length);
}

/** Bubblewrap follows links when it makes a mount point, so those in folders that an agent writes are made first. */
export function prepareMountPoints(mounts: Mount[]): void {
  for (const [index, mount] of mounts.entries()) {
    const outer = mounts.slice(0, index).findLast((other) => isWithin(mount.inside, other.inside));
    if (!outer?.writable) continue;
    const make = statSync(mount.host).isDirectory() ? makeRealFolders : makeRealFile;
    make(outer.host, relative(outer.inside, mount.inside));
  }
}

function makeRealFile(root: string, path: string): void {
  makeRealFolders(root, dirname(path));
  const file = join(root, path);
  if (lstatSync(file, { throwIfNoEntry: false })?.isFile()) return;
  rmSync(file, { recursive: true, force: true });
  writeFileSync(file, '', { flag: 'wx' });
}

/** Makes each step from `root` along `path` a real folder, replacing a link or a file that stands in the way. */
export function makeRealFolders(root: string, path: string): void {
  let folder = root;
  for (const name of path.split('/').filter((step) => step !== '.' && step !== '')) {
    folder = join(folder, name);
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
}
