import { statSync } from 'node:fs';
import { release, tmpdir } from 'node:os';
import { memoize } from 'es-toolkit';
import { execa } from 'execa';
import { MB, type SandboxLimits } from '../../core/limits.ts';
import { claimCgroup, ownCgroup } from './limits/cgroup.ts';
import { limitsFor, sizeOfHost } from './limits/defaults.ts';
import { LowDisk } from './limits/low-disk.ts';
import { Watch } from './limits/watch.ts';
import type { SandboxSettings, SandboxSpec } from './sandbox.ts';
import { seccompFilter } from './seccomp.ts';

/** The kernel's own caps stop what is too fast to watch. They lie above the limits, so that a check sees a limit passed. */
const CAP = 1.25;

/** What keeps each of this host's sandboxes from exhausting it: the system call filter, and the limits. */
export class Confinement {
  readonly limits: SandboxLimits;
  readonly seccomp: Buffer;
  /** The folder of the delegated cgroup, if there is one. */
  readonly cgroups: string | undefined;
  readonly #lowDiskOn: (device: number) => LowDisk;
  readonly #hasSizeOption = memoize(async (bwrap: string) => {
    const { stdout = '' } = await execa(bwrap, ['--help'], { reject: false, stdin: 'ignore' });
    return stdout.includes('--size');
  });

  constructor({ limits, host = { folder: tmpdir(), capacity: 1, minFreeMb: 0 }, userNamespaces }: SandboxSettings) {
    this.seccomp = seccompFilter(process.arch, userNamespaces ?? false);
    // First: once Control has moved to a child group, Node no longer sees the memory limit of the whole.
    this.limits = limitsFor(sizeOfHost(host.folder), host.capacity, limits);
    this.cgroups = claimCgroup(ownCgroup()) ? ownCgroup() : undefined;
    this.#lowDiskOn = memoize((_device: number) => new LowDisk(host.minFreeMb));
  }

  /** For RLIMIT_NPROC. Before Linux 5.14 that counts all of a user's sandboxes together. */
  get processCap(): number | undefined {
    const isRecent = release().localeCompare('5.14', 'en', { numeric: true }) >= 0;
    return isRecent ? Math.ceil(this.limits.processes * CAP) : undefined;
  }

  /** Bubblewrap's arguments for the folders that are in memory. They follow its --dev, which is one too. */
  async tmpfsArguments(bwrap: string): Promise<string[]> {
    const hasSize = await this.#hasSizeOption(bwrap);
    const tmpfs = (folder: string, mb: number): string[] => [
      ...(hasSize ? ['--size', String(Math.ceil(mb * CAP) * MB)] : []),
      ...['--tmpfs', folder],
    ];
    return [...tmpfs('/tmp', this.limits.tmp_mb), ...tmpfs('/dev/shm', this.limits.memory_mb), '--remount-ro', '/dev'];
  }

  /** Without `folders`, the disk is not watched. */
  watch(bwrap: string, { workspace, home }: SandboxSpec, folders: string[] | undefined): Watch {
    const low = this.#lowDiskOn(statSync(home).dev);
    const disk = folders && { folders, workspace, home, low };
    return new Watch({ bwrap, limits: this.limits, cgroups: this.cgroups, disk });
  }
}
