import { mkdtemp, readdir, readFile, readlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { removeTree } from '../../adapters/store/host-folder.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Runs the command with a temp folder of its own, so that what it leaves behind can be seen. */
export function useDrill() {
  let temp: string;
  let child: ReturnType<typeof execa> | undefined;
  beforeEach(async () => {
    temp = await mkdtemp(join(tmpdir(), 'drill-test-'));
  });
  afterEach(async () => {
    child?.kill();
    await child;
    await removeTree(temp);
  });

  return {
    start(args, { root = ROOT, program = 'bin/agent-control', ...options } = {}) {
      const how = { env: { TMPDIR: temp }, reject: false, forceKillAfterDelay: false, ...options };
      child = execa(join(root, program), args, how);
      return child;
    },
    files: () => readdir(temp),
    /** Control's processes have the folder in their arguments, and Temporal works in it. */
    async processes() {
      const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
      const places = pids.map(async (pid) => [
        await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => ''),
        await readlink(`/proc/${pid}/cwd`).catch(() => ''),
      ]);
      return (await Promise.all(places)).filter((texts) => texts.some((text) => text.includes(temp)));
    },
  };
}
