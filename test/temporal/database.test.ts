import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { clearLostDatabase } from '../../adapters/temporal/database.ts';

let folder, file, database;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'temporal-database-'));
  file = join(folder, 'temporal.db');
  database = new DatabaseSync(file);
  database.exec(`CREATE TABLE history (data); ${'INSERT INTO history VALUES (randomblob(2000));'.repeat(20)}`);
});
afterEach(() => {
  database.close();
  rmSync(folder, { recursive: true });
});

test.each([
  ['cut short', () => truncateSync(file, statSync(file).size / 2)],
  ['emptied', () => truncateSync(file)],
  ['overwritten', () => writeFileSync(file, 'damaged')],
  ['overwritten in the middle', () => writeFileSync(file, readFileSync(file).fill(7, 16_384, 24_576))],
])('a database that was %s is set aside', async (_name, damage) => {
  damage();
  const left = readFileSync(file);
  expect(await clearLostDatabase(folder)).toContain(`${file} was damaged`);
  expect(existsSync(file)).toBe(false);
  expect(readFileSync(join(folder, 'damaged/temporal.db'))).toEqual(left);
});

test('a whole database stays, even when it is locked and cannot be checked', async () => {
  expect(await clearLostDatabase(folder)).toBeUndefined();
  database.exec('BEGIN EXCLUSIVE');
  expect(await clearLostDatabase(folder)).toBeUndefined();
  expect(existsSync(file)).toBe(true);
});
