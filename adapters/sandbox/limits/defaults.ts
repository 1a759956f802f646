import { existsSync, statfsSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { MB, type SandboxLimits } from '../../../core/limits.ts';
import { textOf } from '../host-paths.ts';
import { ownCgroup } from './cgroup.ts';

export type ChosenLimits = { [Name in keyof SandboxLimits]?: number | undefined };

export interface HostSize {
  memoryMb: number;
  diskMb: number;
  cores: number;
  /** How many processes and threads it can have. */
  tasks: number;
}

/** What an ordinary build may need. A sandbox gets it even when that is more than its share, since few use it at once. */
const ORDINARY = { memoryMb: 4096, diskMb: 10_240, processes: 2048 };
const MEMORY_FOR_CONTROL_MB = 1024;
const PROCESSES_PER_CORE = 256;

/** A container's or a service's own limits count as the host's size. `folder` need not exist yet. */
export function sizeOfHost(folder: string): HostSize {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const { blocks, bsize } = statfsSync(nearest);
  const taskLimits = ['/proc/sys/kernel/pid_max', '/proc/sys/kernel/threads-max', join(ownCgroup(), 'pids.max')];
  return {
    memoryMb: Math.min(totalmem(), process.constrainedMemory() || Infinity) / MB,
    diskMb: (blocks * bsize) / MB || Infinity,
    cores: availableParallelism(),
    tasks: Math.min(...taskLimits.map((file) => Number(textOf(file)) || Infinity)),
  };
}

export function limitsFor(host: HostSize, capacity: number, chosen: ChosenLimits = {}): SandboxLimits {
  const shareOf = (all: number, ordinary: number): number =>
    Math.floor(Math.min(all, Math.max(ordinary, all / capacity)));
  const spareMemory = host.memoryMb - Math.min(MEMORY_FOR_CONTROL_MB, host.memoryMb / 4);
  const memory = chosen.memory_mb ?? shareOf(spareMemory, ORDINARY.memoryMb);
  const processes = Math.min(host.tasks / 2, Math.max(ORDINARY.processes, host.cores * PROCESSES_PER_CORE));
  return {
    memory_mb: memory,
    tmp_mb: chosen.tmp_mb ?? Math.ceil(memory / 2),
    disk_mb: chosen.disk_mb ?? shareOf(host.diskMb / 2, ORDINARY.diskMb),
    processes: chosen.processes ?? Math.floor(processes),
  };
}
