import { statSync } from 'node:fs';
import { release, tmpdir } from 'node:os';
import { execa } from 'execa';
import { MB, type SandboxLimits } from '../../core/limits.ts';
import { claimCgroup, ownCgroup } from './limits/cgroup.ts';
import { limitsFor, sizeOfHost } from './limits/defaults.ts';
import { LowDisk } from './limits/low-disk.ts';
import { Watch } from './limits/watch.ts';
import type { BoxSpec, SandboxSettings } from './sandbox.ts';
import { seccompFilter } from './seccomp.ts';

/** The kernel's own caps stop what is too fast to watch. They lie above the limits, so that a look sees those passed. */
const CAP = 1.25;

/** What keeps each of this host's sandboxes from taking it: the system call filter, and the limits. */
export class Confinement {
  readonly limits: SandboxLimits;
  readonly seccomp: Buffer;
  /** The folder of the delegated cgroup, if there is one. */
  readonly cgroups: string | undefined;
  readonly #minFreeMb: number;
  readonly #disks = new Map<number, LowDisk>();
  readonly #sizesTmpfs = new Map<string, Promise<boolean>>();

  constructor({ limits, host = { folder: tmpdir(), capacity: 1, minFreeMb: 0 }, userNamespaces }: SandboxSettings) {
    this.seccomp = seccompFilter(process.arch, userNamespaces ?? false);
    // First: once Control has moved to a child group, Node no longer sees the memory limit of the whole.
    this.limits = limitsFor(sizeOfHost(host.folder), host.capacity, limits);
    this.cgroups = claimCgroup(ownCgroup()) ? ownCgroup() : undefined;
    this.#minFreeMb = host.minFreeMb;
  }

  /** For RLIMIT_NPROC. Before Linux 5.14 that counts all of a user's sandboxes together. */
  get processCap(): number | undefined {
    return isAtLeast(release(), '5.14') ? Math.ceil(this.limits.processes * CAP) : undefined;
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
  watch(bwrap: string, { workspace, home }: BoxSpec, folders: string[] | undefined): Watch {
    const { dev } = statSync(home);
    const low = this.#disks.get(dev) ?? new LowDisk(this.#minFreeMb);
    this.#disks.set(dev, low);
    const disk = folders && { folders, workspace, home, low };
    return new Watch({ bwrap, limits: this.limits, cgroups: this.cgroups, disk });
  }

  #hasSizeOption(bwrap: string): Promise<boolean> {
    const known =
      this.#sizesTmpfs.get(bwrap) ??
      execa(bwrap, ['--help'], { reject: false, stdin: 'ignore' }).then(({ stdout = '' }) => stdout.includes('--size'));
    this.#sizesTmpfs.set(bwrap, known);
    return known;
  }
}

function isAtLeast(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}
