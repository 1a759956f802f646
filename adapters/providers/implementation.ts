import { hash } from 'node:crypto';
import { lstat, mkdir, readdir, readFile, readlink, realpath, symlink, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isWithin } from '../sandbox/host-paths.ts';

export interface Implementation {
  folder: string;
  /** Files and folders, relative to `folder`. */
  files: string[];
  /** Real paths that are no part of it, such as the report that holds its digest. */
  skipped: string[];
  /** Real paths that it must not include. */
  barred: string[];
}

/** The digest of every name, content and executable bit. The same bytes that it covers are written to `copy`. */
export async function digestImplementation(
  { folder, files, skipped, barred }: Implementation,
  copy?: string,
): Promise<string> {
  const root = await realpath(folder);
  const entries = new Map<string, string>();

  async function add(path: string): Promise<void> {
    const name = relative(root, path);
    if (entries.has(name) || skipped.includes(path)) return;
    if (barred.some((each) => isWithin(path, each))) throw new Error(`its files include ${name}, which is Control's`);
    const found = await lstat(path);
    if (found.isDirectory()) {
      for (const entry of await readdir(path)) await add(join(path, entry));
      return;
    }
    if (copy) await mkdir(dirname(join(copy, name)), { recursive: true });
    if (found.isSymbolicLink()) {
      const target = await readlink(path);
      if (isAbsolute(target) || !isWithin(resolve(dirname(path), target), root)) {
        throw new Error(`${name} is a link that leads out of its folder`);
      }
      entries.set(name, `link ${target}`);
      if (copy) await symlink(target, join(copy, name));
      return;
    }
    if (!found.isFile()) throw new Error(`${name} is not a file`);
    const [bytes, mode] = [await readFile(path), found.mode & 0o100 ? 0o755 : 0o644];
    entries.set(name, `${mode} ${hash('sha256', bytes)}`);
    if (copy) await writeFile(join(copy, name), bytes, { mode });
  }

  for (const file of files) {
    const path = resolve(root, file);
    if ((await realpath(path)) !== path) throw new Error(`${file} is behind a link; list the file itself`);
    await add(path);
  }
  return hash('sha256', JSON.stringify([...entries].sort(([a], [b]) => (a < b ? -1 : 1))));
}
