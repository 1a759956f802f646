import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { rmdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { attempt, noop } from 'es-toolkit';
import { MB, type SandboxLimits } from '../../../core/limits.ts';
import { namesIn, textOf } from '../host-paths.ts';
import { figureIn } from './processes.ts';

const CONTROLLERS = ['memory', 'pids'];
/** A group whose children have limits may hold no process itself, so Control moves into this child. */
const OWN_CHILD = 'agent-control';
const SANDBOX_PREFIX = 'sandbox-';

/** The folder of this process's cgroup v2, apart from its own move. It need not exist. */
export function ownCgroup(): string {
  const folder = join('/sys/fs/cgroup', /^0::(.*)$/m.exec(textOf('/proc/self/cgroup'))?.[1] ?? '');
  return basename(folder) === OWN_CHILD ? dirname(folder) : folder;
}

/** Makes `folder` ready to hold sandboxes' groups. False unless it was delegated: writable, and this process's alone. */
export function claimCgroup(folder: string): boolean {
  const wordsIn = (file: string): string[] => textOf(join(folder, file)).split(/\s+/).filter(Boolean);
  const own = join(folder, OWN_CHILD);
  if (!CONTROLLERS.every((name) => wordsIn('cgroup.controllers').includes(name))) return false;
  if (![...wordsIn('cgroup.procs'), ...wordsIn(`${OWN_CHILD}/cgroup.procs`)].includes(String(process.pid)))
    return false;
  if (wordsIn('cgroup.procs').some((pid) => pid !== String(process.pid))) return false;
  const [error] = attempt(() => {
    mkdirSync(own, { recursive: true });
    writeFileSync(join(own, 'cgroup.procs'), String(process.pid));
    writeFileSync(join(folder, 'cgroup.subtree_control'), CONTROLLERS.map((name) => `+${name}`).join(' '));
  });
  // A killed worker leaves these. One that holds a process cannot be removed.
  for (const name of namesIn(folder)) if (name.startsWith(SANDBOX_PREFIX)) attempt(() => rmdirSync(join(folder, name)));
  return !error;
}

/** One sandbox's group, in which the kernel keeps it to its memory and its processes. */
export class Cgroup {
  readonly #folder: string;

  constructor(parent: string) {
    this.#folder = join(parent, SANDBOX_PREFIX + randomUUID());
  }

  async admit(pid: number, { memory_mb, processes }: SandboxLimits): Promise<void> {
    const at = (file: string): string => join(this.#folder, file);
    mkdirSync(this.#folder);
    writeFileSync(at('memory.max'), String(memory_mb * MB));
    if (existsSync(at('memory.swap.max'))) writeFileSync(at('memory.swap.max'), '0');
    writeFileSync(at('memory.oom.group'), '1');
    writeFileSync(at('pids.max'), String(processes));
    // The one write that can take milliseconds.
    await writeFile(at('cgroup.procs'), String(pid));
  }

  limitMet(): 'memory_mb' | 'processes' | undefined {
    const memory = textOf(join(this.#folder, 'memory.events'));
    // Without `oom`, it was the host that ran out.
    if (figureIn(memory, 'oom') && figureIn(memory, 'oom_kill')) return 'memory_mb';
    return figureIn(textOf(join(this.#folder, 'pids.events')), 'max') ? 'processes' : undefined;
  }

  remove(): Promise<void> {
    return rmdir(this.#folder).catch(noop);
  }
}
