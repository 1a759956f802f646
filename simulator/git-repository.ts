import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { git } from '../adapters/git/git.ts';

/** Makes a git repository at `folder`, with one commit on `main` that holds these files. */
export async function createRepository(folder: string, files: Record<string, string>): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  await git(folder, ['init', '--quiet', '--initial-branch=main']);
  await git(folder, ['add', '--all']);
  await git(folder, ['commit', '--quiet', '--message', 'Start the project']);
}

/** Copies the Git LFS objects of the repository at `source`, which a clone leaves behind, into a bare repository. */
export async function copyLfsObjects(source: string, bare: string): Promise<void> {
  const objects = join(await git(source, ['rev-parse', '--path-format=absolute', '--git-common-dir']), 'lfs/objects');
  if (existsSync(objects)) await cp(objects, join(bare, 'lfs/objects'), { recursive: true });
}
