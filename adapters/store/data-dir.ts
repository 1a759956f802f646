import { existsSync } from 'node:fs';
import { chmod, mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { noop } from 'es-toolkit';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, SetupError } from '../../core/errors.ts';
import { unlessMissing } from './disk.ts';
import { checkFormat, FORMAT_FILE, FORMAT_VERSION, isVersion } from './format-version.ts';

const IGNORE_FILE = '.gitignore';

/** Makes `data_dir` private and invisible to git, or refuses one that a newer Control wrote. */
export async function prepareDataDir(path: string, warn: (message: string) => void = noop): Promise<void> {
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
    const read = (name: string): Promise<string | undefined> => unlessMissing(readFile(join(path, name), 'utf8'));
    const [format, ignored] = [await read(FORMAT_FILE), await read(IGNORE_FILE)];
    if (format === undefined) return await claim(path, ignored);

    // Either of the two files shows that the folder is Control's, and that the other is damaged.
    const isIgnored = ignored?.trim() === '*';
    if (isVersion(format) || !isIgnored) checkFormat(format, `the data_dir ${path}`);
    if ((isVersion(format) && isIgnored) || existsSync(join(path, '.git'))) return;
    warn(`${join(path, isIgnored ? FORMAT_FILE : IGNORE_FILE)} was damaged, and is written again.`);
    await mark(path);
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`Cannot use ${path} as data_dir: ${messageOf(error)}`, { cause: error });
  }
}

async function claim(path: string, ignored: string | undefined): Promise<void> {
  // `data_dir: .` must not cost the operator their .gitignore.
  if ((ignored !== undefined && ignored.trim() !== '*') || existsSync(join(path, '.git'))) {
    throw new SetupError(`${path} holds a git project's own files. Set data_dir to a folder for Control alone.`);
  }
  await chmod(path, 0o700);
  await mark(path);
}

async function mark(path: string): Promise<void> {
  await writeFileAtomic(join(path, IGNORE_FILE), '*\n');
  await writeFileAtomic(join(path, FORMAT_FILE), `${FORMAT_VERSION}\n`);
}
