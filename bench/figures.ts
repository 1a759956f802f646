import { readFile } from 'node:fs/promises';

export type Figures = Record<string, number>;

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

/** `VmRSS` is the resident memory now, and `VmHWM` its peak. */
export async function memoryMb(pid: number | undefined, field: 'VmRSS' | 'VmHWM'): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`^${field}:\\s+(\\d+) kB`, 'm').exec(status)?.[1]) / 1024;
}

const MS_PER_TICK = 10;

/** The processor time that a process has used itself, and that its ended children have. */
export async function cpuMs(pid: number | undefined): Promise<{ own: number; children: number }> {
  const fields = (await readFile(`/proc/${pid}/stat`, 'utf8')).replace(/^.*\) /s, '').split(' ');
  const both = (user: number): number => (Number(fields[user]) + Number(fields[user + 1])) * MS_PER_TICK;
  return { own: both(11), children: both(13) };
}
