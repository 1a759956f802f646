import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { unless } from '../store/disk.ts';

/** Pids are reused. A pid together with its start time names one process for good. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

const POLL_MS = 25;

export async function identify(pid: number): Promise<ProcessIdentity> {
  const started = await startTime(pid);
  if (started === undefined) throw new Error(`The process ${pid} is not running`);
  return { pid, started };
}

export async function isRunning({ pid, started }: ProcessIdentity): Promise<boolean> {
  return (await startTime(pid)) === started;
}

/** Asks a process to end, kills it after `graceMs`, and returns when it is gone. */
export async function terminate(identity: ProcessIdentity, graceMs: number): Promise<void> {
  const deadline = Date.now() + graceMs;
  for (let asked = false; await isRunning(identity); asked = true) {
    try {
      if (!asked || Date.now() > deadline) process.kill(identity.pid, asked ? 'SIGKILL' : 'SIGTERM');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
    await sleep(POLL_MS);
  }
}

function startTime(pid: number): Promise<string | undefined> {
  return process.platform === 'linux' ? startTimeFromProc(pid) : startTimeFromPs(pid);
}

async function startTimeFromProc(pid: number): Promise<string | undefined> {
  const stat = await unless(['ENOENT', 'ESRCH'], readFile(`/proc/${pid}/stat`, 'utf8'));
  if (stat === undefined) return undefined;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksAfterBoot] = [fields[0], fields[17], fields[19]];
  // A zombie holds its ports until its last thread has gone.
  if (state === 'Z' && Number(threads) <= 1) return undefined;
  return `${(await readFile('/proc/sys/kernel/random/boot_id', 'utf8')).trim()} ${ticksAfterBoot}`;
}

async function startTimeFromPs(pid: number): Promise<string | undefined> {
  try {
    const args = ['-o', 'state=', '-o', 'lstart=', '-p', String(pid)];
    const { stdout } = await promisify(execFile)('/bin/ps', args, { env: { TZ: 'UTC' } });
    const [state, ...time] = stdout.trim().split(/\s+/);
    return state?.startsWith('Z') ? undefined : time.join(' ');
  } catch (error) {
    if ((error as { code?: unknown }).code === 1) return undefined;
    throw error;
  }
}
