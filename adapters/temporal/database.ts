// Temporal starts on most damaged databases, and then hangs on whichever workflows the damage touches.
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { unlessMissing } from '../store/disk.ts';

export const DATABASE = 'temporal.db';
const DAMAGED = 'damaged';
const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;

/** Only what SQLite itself calls broken counts. A database that is locked or may not be read is not damaged. */
export function isDatabaseDamaged(folder: string): boolean {
  let database: DatabaseSync | undefined;
  try {
    database = new DatabaseSync(join(folder, DATABASE), { readOnly: true });
    // Temporal makes its tables only when there is no file.
    if (!database.prepare('SELECT 1 FROM sqlite_schema').get()) return true;
    return String(database.prepare('PRAGMA quick_check(1)').get()?.quick_check).startsWith('*** in database');
  } catch (error) {
    const { errcode = 0 } = error as { errcode?: number };
    return [SQLITE_CORRUPT, SQLITE_NOTADB].includes(errcode & 0xff);
  } finally {
    database?.close();
  }
}

/** Makes way for a new database, if the old one is damaged or gone, and says so. No server may have it open. */
export async function clearLostDatabase(folder: string): Promise<string | undefined> {
  const file = join(folder, DATABASE);
  const isGone = !existsSync(file);
  if (isGone ? !existsSync(`${file}-wal`) : !isDatabaseDamaged(folder)) return undefined;

  const remains = join(folder, DAMAGED);
  await rm(remains, { recursive: true, force: true });
  await mkdir(remains);
  for (const name of [DATABASE, `${DATABASE}-wal`, `${DATABASE}-shm`])
    await unlessMissing(rename(join(folder, name), join(remains, name)));
  return (
    `${file} was ${isGone ? 'missing' : 'damaged'}, and Temporal starts with a new one. What was left is in ${remains}. ` +
    'The store keeps approvals, spend and work, and each run that was open needs a retry.'
  );
}
