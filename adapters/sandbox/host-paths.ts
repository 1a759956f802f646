import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { attempt } from 'es-toolkit';

const MAX_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

export function isUnder(path: string, folder: string): boolean {
  return path !== folder && isWithin(path, folder);
}

export function outermost(paths: string[]): string[] {
  return paths.filter((path) => !paths.some((other) => isUnder(path, other)));
}

/** Where a path leads, or will lead once it exists. */
export function realLocation(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  const location = join(realLocation(dirname(path), links), basename(path));
  const target = linkTarget(location);
  return target && links < MAX_LINKS ? realLocation(target, links + 1) : location;
}

/** Where a link points, one step only. Undefined for anything else. */
export function linkTarget(path: string): string | undefined {
  if (!attempt(() => lstatSync(path, { throwIfNoEntry: false }))[1]?.isSymbolicLink()) return undefined;
  return attempt(() => resolve(realpathSync.native(dirname(path)), readlinkSync(path)))[1] ?? undefined;
}

export function mayAccess(path: string, mode: number): boolean {
  return !attempt(() => accessSync(path, mode))[0];
}

export function isProgram(path: string): boolean {
  return mayAccess(path, constants.X_OK) && statSync(path, { throwIfNoEntry: false })?.isFile() === true;
}

/** Empty for a file that cannot be read. What is in /proc or a cgroup can vanish at any moment. */
export function textOf(file: string): string {
  return attempt(() => readFileSync(file, 'utf8'))[1] ?? '';
}

/** Likewise, of a folder. */
export function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder))[1] ?? [];
}

/** The folders of a PATH. Relative ones would mean the workspace, which an agent writes, and are left out. */
export function foldersOf(path: string): string[] {
  const absolute = path.split(':').filter((entry) => isAbsolute(entry));
  return [...new Set(absolute.map((entry) => resolve(entry)))];
}

export function findProgram(name: string, path: string): string | undefined {
  return foldersOf(path)
    .map((folder) => join(folder, name))
    .find(isProgram);
}
