import { chmod, mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, SetupError } from '../../core/errors.ts';
import { unlessMissing } from './disk.ts';
import { checkFormat, FORMAT_FILE, FORMAT_VERSION } from './format-version.ts';

/** Makes `data_dir` private and invisible to git, or refuses one that a newer Control wrote. */
export async function prepareDataDir(path: string): Promise<void> {
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
    const format = await unlessMissing(readFile(join(path, FORMAT_FILE), 'utf8'));
    if (format === undefined) await claim(path);
    else checkFormat(format, `the data_dir ${path}`);
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`Cannot use ${path} as data_dir: ${messageOf(error)}`, { cause: error });
  }
}

async function claim(path: string): Promise<void> {
  // `data_dir: .` must not cost the operator their .gitignore.
  const ignored = await unlessMissing(readFile(join(path, '.gitignore'), 'utf8'));
  if ((ignored !== undefined && ignored.trim() !== '*') || (await readdir(path)).includes('.git')) {
    throw new SetupError(`${path} holds a git project's own files. Set data_dir to a folder for Control alone.`);
  }
  await chmod(path, 0o700);
  await writeFileAtomic(join(path, '.gitignore'), '*\n');
  await writeFileAtomic(join(path, FORMAT_FILE), `${FORMAT_VERSION}\n`);
}
