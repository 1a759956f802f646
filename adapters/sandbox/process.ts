import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { attempt } from 'es-toolkit';
import type { SandboxProcess, SpawnOptions } from './sandbox.ts';

/** How long after the exit a reader gets to catch up, should it have paused or a stray process hold the pipe. */
const DRAIN_MS = 2000;

/** Starts a process in a group of its own, so that Ctrl-C reaches only Control, with `channels` more descriptors. */
export function startProcess(
  argv: string[],
  how: { cwd: string; env: Record<string, string>; channels: number },
): ChildProcessWithoutNullStreams {
  const [program = '', ...args] = argv;
  const stdio = Array.from({ length: 3 + how.channels }, () => 'pipe' as const);
  const child = spawn(program, args, { cwd: how.cwd, env: how.env, detached: true, stdio });
  // Writing to a process that has ended is no fault: its exit code says what happened.
  for (const stream of child.stdio) stream?.on('error', () => {});
  return child;
}

export function superviseProcess(
  child: ChildProcessWithoutNullStreams,
  killAll: () => void,
  { signal }: SpawnOptions,
): SandboxProcess {
  let killed = false;
  function kill(): void {
    if (child.exitCode !== null || child.signalCode !== null) return;
    killed = true;
    killAll();
  }
  const exited = new Promise<number | null>((resolve) => {
    let drain: NodeJS.Timeout | undefined;
    function finish(code: number | null): void {
      clearTimeout(drain);
      signal?.removeEventListener('abort', kill);
      resolve(killed ? null : code);
    }
    child.once('error', (error) => {
      child.stderr.unshift(`${error.message}\n`);
      finish(127);
    });
    child.once('exit', (code) => {
      drain = setTimeout(finish, DRAIN_MS, code);
    });
    child.once('close', finish);
  });
  if (signal?.aborted) kill();
  else signal?.addEventListener('abort', kill, { once: true });
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, exited, kill };
}

/** Sends SIGKILL to a process, or with a negative id to a group, that may have just ended. */
export function killIfAlive(pid: number): void {
  attempt(() => process.kill(pid, 'SIGKILL'));
}
