import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';

export const LIMITS = { timeoutMs: 60_000, maxOutputBytes: 100_000 };

/** A folder that stands for the host, new for each test, with the workspace and home inside its data folder. */
export function useHost() {
  let root: string;
  let cleanups = [];
  const at = (...parts) => join(root, ...parts);
  beforeEach(() => {
    root = realpathSync(mkdtempSync(join(tmpdir(), 'control-host-')));
    for (const folder of ['data/workspace', 'data/home']) mkdirSync(at(folder), { recursive: true });
  });
  afterEach(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
    cleanups = [];
    rmSync(root, { recursive: true, force: true });
  });
  const settings = (changes = {}) => ({
    driver: 'bubblewrap',
    readPaths: [],
    hiddenPaths: [at('data')],
    path: process.env.PATH,
    env: {},
    ...changes,
  });
  const spec = (changes = {}) => ({ workspace: at('data/workspace'), home: at('data/home'), ...changes });
  return {
    at,
    settings,
    spec,
    open: (settingsChanges = {}, specChanges = {}) => createSandbox(settings(settingsChanges)).open(spec(specChanges)),
    /** Text that starts with #! is made executable. */
    write(files) {
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(at(name)), { recursive: true });
        writeFileSync(at(name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
      }
    },
    closing(thing) {
      cleanups.push(() => thing.close());
      return thing;
    },
  };
}

export async function sh(box, script, options = {}) {
  return (await runCommand(box, ['sh', '-c', script], { ...LIMITS, ...options })).output.trim();
}

/** Those of the paths that exist inside the box. */
export async function visible(box, paths) {
  const script = 'for path; do if [ -e "$path" ]; then echo "$path"; fi; done';
  const { exitCode, output } = await runCommand(box, ['sh', '-c', script, 'sh', ...paths], LIMITS);
  expect({ exitCode, output }).toMatchObject({ exitCode: 0 });
  return output.split('\n').filter(Boolean);
}
