import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { eventually } from '../support/eventually.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const LAUNCHER = join(ROOT, 'bin/agent-control');

/** A user's shell: each test gets an empty working folder, an empty TMPDIR, and no variable that it does not name. */
export function useShell() {
  const shell = new Shell();
  beforeEach(() => shell.open());
  afterEach(() => shell.close());
  return shell;
}

class Shell {
  #runs = [];

  open() {
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), 'cli-')));
    this.tmp = join(this.dir, 'tmp');
    mkdirSync(this.tmp);
  }

  write(name, text) {
    writeFileSync(join(this.dir, name), text);
  }

  /** What the commands left in TMPDIR. */
  get leftovers() {
    return readdirSync(this.tmp);
  }

  /** A PATH whose bubblewrap fails as it does where user namespaces are restricted. */
  get pathWithoutBubblewrap() {
    const bin = join(this.dir, 'bin');
    mkdirSync(bin, { recursive: true });
    const script = '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2\nexit 1\n';
    writeFileSync(join(bin, 'bwrap'), script, { mode: 0o755 });
    return `${bin}:${process.env.PATH}`;
  }

  /** Starts a command in a process group of its own, as a shell does. */
  start(args, { env = {}, program = LAUNCHER, cwd = this.dir } = {}) {
    const { PATH, HOME, XDG_CACHE_HOME } = process.env;
    const child = spawn(program, args, {
      cwd,
      env: { PATH, HOME, XDG_CACHE_HOME, TMPDIR: this.tmp, ...env },
      detached: true,
    });
    const run = {
      child,
      stdout: '',
      stderr: '',
      ended: once(child, 'close').then(([code]) => ({ code, stdout: run.stdout, stderr: run.stderr })),
      prints: (text) => eventually(() => expect(run.stdout + run.stderr).toMatch(text), 110_000),
      ctrlC: () => process.kill(-child.pid, 'SIGINT'),
    };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        run[name] += text;
      });
    }
    this.#runs.push(run);
    return run;
  }

  run(args, options) {
    return this.start(args, options).ended;
  }

  async close() {
    for (const { child, ended } of this.#runs.splice(0)) {
      child.kill();
      await ended;
    }
    await removeTree(this.dir);
  }
}
