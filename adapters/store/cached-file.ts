import { hash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** A file with this text, for a program that takes only a path. It is named for its content, so it never changes. */
export function cachedFile(text: string, extension: string): string {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'agent-control', 'settings');
  const file = join(folder, `${hash('sha256', text)}${extension}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(file)) writeFileAtomic.sync(file, text);
  return file;
}
