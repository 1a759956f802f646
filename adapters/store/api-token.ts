import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { unlessMissing } from './disk.ts';

const FILE = 'api-token';

/** The token that Control made for itself, where the operator set none. */
export async function readOwnToken(dataDir: string): Promise<string | undefined> {
  // What is left of a damaged one could be guessed.
  return (await unlessMissing(readFile(join(dataDir, FILE), 'utf8')))?.trim().match(/^[!-~]{32,}$/)?.[0];
}

export async function ensureOwnToken(dataDir: string): Promise<string> {
  const known = await readOwnToken(dataDir);
  if (known) return known;
  const token = randomBytes(32).toString('base64url');
  await writeFileAtomic(join(dataDir, FILE), `${token}\n`, { mode: 0o600 });
  return token;
}
