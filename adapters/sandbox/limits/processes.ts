import { readdir, readFile, readlink, stat } from 'node:fs/promises';
import { sum, sumBy } from 'es-toolkit';
import { namesIn, textOf } from '../host-paths.ts';

/** The heading of a mapping, with its inode, of shared memory that is no file of /tmp or /dev/shm. */
const UNNAMED_SHARED = /^(?:\S+ +){4}(\d+) +(?:\/dev\/zero |\[anon_shmem|\/SYSV|\/memfd:)/;

export interface Process {
  /** In the sandbox's /proc. */
  folder: string;
  threads: number;
  /** In bytes. Both count a page once for each process that has it. */
  anonymous: number;
  shared: number;
  pageTables: number;
}

/** Reads a sandbox's own /proc, but no further than it takes to pass `mostThreads`. */
export function listProcesses(proc: string, mostThreads = Infinity): Process[] {
  const processes: Process[] = [];
  let seen = 0;
  for (const name of namesIn(proc)) {
    if (!/^\d/.test(name)) continue;
    const found = readProcess(`${proc}/${name}`);
    processes.push(found);
    seen += found.threads;
    if (seen > mostThreads) break;
  }
  return processes;
}

function readProcess(own: string): Process {
  let [folder, status] = [own, textOf(`${own}/status`)];
  const threads = figureIn(status, 'Threads') ?? 0;
  // Once its first thread has ended, only the others show a process's memory and files.
  if (threads > 1 && !status.includes('RssAnon')) {
    folder = `${own}/task/${namesIn(`${own}/task`).at(-1)}`;
    status = textOf(`${folder}/status`);
  }
  const bytes = (name: string): number => figureIn(status, name) ?? 0;
  const anonymous = bytes('RssAnon') + bytes('VmSwap');
  return { folder, threads, anonymous, shared: bytes('RssShmem'), pageTables: bytes('VmPTE') };
}

/** The memory that they hold outside /tmp and /dev/shm, with each page counted once. It walks their page tables. */
export async function memoryOf(processes: Process[]): Promise<number> {
  const files = await unnamedFiles(processes, (path) => path.startsWith('/memfd:'));
  let total = sum([...files.values()]);
  for (const { folder, anonymous, shared, pageTables } of processes) {
    const read = (name: string): Promise<string | undefined> =>
      readFile(`${folder}/${name}`, 'utf8').catch(({ code }: NodeJS.ErrnoException) =>
        code === 'EACCES' ? undefined : '',
      );
    const [summary, mappings] = [await read('smaps_rollup'), shared > 0 ? await read('smaps') : ''];
    if (summary === '') continue;
    const own = summary && figureIn(summary, 'Pss_Anon');
    total += pageTables + (typeof own === 'number' ? own + (figureIn(summary ?? '', 'SwapPss') ?? 0) : anonymous);
    total += mappings === undefined ? shared : unnamedShared(mappings, files);
  }
  return total;
}

function unnamedShared(mappings: string, counted: Map<number, number>): number {
  return sumBy(mappings.split(/^(?=[0-9a-f]+-)/m), (mapping) => {
    const inode = UNNAMED_SHARED.exec(mapping)?.[1];
    return inode === undefined || counted.has(Number(inode)) ? 0 : (figureIn(mapping, 'Pss') ?? 0);
  });
}

/** All that a sandbox's processes have written to disk. Each counts the children that it has waited for. */
export function bytesWrittenIn(proc: string): number {
  const pids = namesIn(proc).filter((name) => /^\d/.test(name));
  return sumBy(pids, (pid) => bytesWrittenBy(`${proc}/${pid}`));
}

export function bytesWrittenBy(folder: string): number {
  return figureIn(textOf(`${folder}/io`), 'write_bytes') ?? 0;
}

/** The disk that a sandbox's processes hold in files which were deleted, and are still open. */
export async function deletedFilesIn(proc: string): Promise<number> {
  const files = await unnamedFiles(listProcesses(proc), (path) => !/^\/(memfd:|tmp\/|dev\/)/.test(path));
  return sum([...files.values()]);
}

/** The bytes of each open file that has no name, by its inode. */
async function unnamedFiles(processes: Process[], isWanted: (path: string) => boolean): Promise<Map<number, number>> {
  const files = new Map<number, number>();
  for (const { folder } of processes) {
    const descriptors = (await readdir(`${folder}/fd`).catch(() => [])).map(async (name) => {
      const link = `${folder}/fd/${name}`;
      const path = await readlink(link);
      if (!path.endsWith(' (deleted)') || !isWanted(path)) return;
      const { ino, nlink, blocks } = await stat(link);
      if (nlink === 0) files.set(ino, blocks * 512);
    });
    await Promise.allSettled(descriptors);
  }
  return files;
}

/** The number on a line such as "Threads: 4" or "oom_kill 1". Kilobytes are turned into bytes. */
export function figureIn(text: string, name: string): number | undefined {
  const [, digits, unit] = new RegExp(`^${name}:?\\s+(\\d+)( kB)?`, 'm').exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits) * (unit ? 1024 : 1);
}
