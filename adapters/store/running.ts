// Each running process keeps a note in `data_dir`, since control.yaml may no longer say how it runs or where it listens.

import { hash } from 'node:crypto';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { unless } from './disk.ts';
import { parseJson } from './documents.ts';
import { number, text } from './fields.ts';

const FOLDER = 'running';
const UNREADABLE = ['ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES'];

const note = z.object({
  name: text,
  /** The absolute path of its control.yaml. */
  file: text,
  /** Of the settings that it has in force. */
  digests: z.record(text, text),
  api: z.object({ host: text, port: number }).optional(),
  machine: text,
  pid: number,
  expiresAt: number,
});
export type RunningProcess = z.output<typeof note>;

export async function noteRunning(dataDir: string, facts: Omit<RunningProcess, 'machine' | 'pid'>): Promise<void> {
  await mkdir(join(dataDir, FOLDER), { recursive: true });
  const written = JSON.stringify({ ...facts, machine: hostname(), pid: process.pid });
  await writeFileAtomic(pathOf(dataDir, facts.name), written, { mode: 0o600, fsync: false });
}

export function noteStopped(dataDir: string, name: string): Promise<void> {
  return rm(pathOf(dataDir, name), { force: true });
}

/** Those that were started with this file, or else all that use `dataDir`. */
export async function findRunning(dataDir: string, file: string): Promise<RunningProcess[]> {
  const folder = join(dataDir, FOLDER);
  const names = (await unless(UNREADABLE, readdir(folder)))?.filter((name) => name.endsWith('.json')) ?? [];
  const texts = await Promise.all(names.map((name) => unless(UNREADABLE, readFile(join(folder, name), 'utf8'))));
  const all = texts.flatMap((each) => parseJson(each, note) ?? []).filter(isAlive);
  const own = all.filter((each) => each.file === file);
  return own.length > 0 ? own : all;
}

/** A killed process leaves its note. Containers share a folder but not their pids, so there only the time tells. */
function isAlive({ machine, pid, expiresAt }: RunningProcess): boolean {
  if (expiresAt < Date.now()) return false;
  const [error] = attempt<boolean, NodeJS.ErrnoException>(() => machine !== hostname() || process.kill(pid, 0));
  return error?.code !== 'ESRCH';
}

function pathOf(dataDir: string, name: string): string {
  return join(dataDir, FOLDER, `${hash('sha256', name).slice(0, 16)}.json`);
}
