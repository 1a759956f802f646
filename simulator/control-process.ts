import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { ServiceMode } from '../worker/service.ts';

const LAUNCHER = fileURLToPath(new URL('../bin/agent-control', import.meta.url));

export interface ProcessOptions {
  role: ServiceMode;
  configFile: string;
  /** Its secrets. Of this process's own environment it gets only what finds programs and caches. */
  env: Record<string, string>;
  onLine?(line: string): void;
}

/** Control as a process of its own, started as an operator would start it, so that it can be killed. */
export class ControlProcess {
  /** Rejects, with the log, if it exits first. */
  readonly ready: Promise<void>;
  /** Null when a signal ended it. */
  readonly exited: Promise<number | null>;
  /** The worker's host name, once it is ready. */
  host: string | undefined;
  readonly #child: ChildProcess;

  constructor({ role, configFile, env, onLine }: ProcessOptions) {
    const { PATH, HOME, TMPDIR, XDG_CACHE_HOME } = process.env;
    const child = spawn(LAUNCHER, [role, '--config', configFile], {
      env: { PATH, HOME, TMPDIR, XDG_CACHE_HOME, ...env },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#child = child;
    this.exited = once(child, 'exit').then(([code]) => code as number | null);
    this.ready = new Promise((resolve, reject) => {
      let log = '';
      createInterface(child.stderr).on('line', (line) => {
        onLine?.(line);
        log = `${log}\n${line}`.slice(-4000);
        this.host ??= /"host":"([^"]+)"/.exec(line)?.[1];
        if (line.includes('"Control is ready."')) resolve();
      });
      child.once('close', (code, signal) =>
        reject(new Error(`Control ended (${signal ?? code}) before it was ready:${log}`)),
      );
    });
    // A process may be killed while it starts, with nobody waiting for it.
    this.ready.catch(() => {});
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  /** As `kill -9`. */
  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await this.exited;
  }

  stop(): Promise<number | null> {
    this.signal('SIGTERM');
    return this.exited;
  }
}
