import { readdirSync, readFileSync } from 'node:fs';
import { attempt } from 'es-toolkit';

// What is in /proc or a cgroup can vanish at any moment, and then counts as empty.

export function readKernelFile(path: string): string {
  return attempt(() => readFileSync(path, 'utf8'))[1] ?? '';
}

export function listKernelFolder(path: string): string[] {
  return attempt(() => readdirSync(path))[1] ?? [];
}

/** The number on a line such as "Threads: 4" or "oom_kill 1". Kilobytes are turned into bytes. */
export function figureIn(text: string, name: string): number | undefined {
  const [, digits, unit] = new RegExp(`^${name}:?\\s+(\\d+)( kB)?`, 'm').exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits) * (unit ? 1024 : 1);
}
