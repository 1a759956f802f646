import type { Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { once } from 'es-toolkit';
import { messageOf } from '../../core/errors.ts';
import type { Confinement } from './confinement.ts';
import type { Watch } from './limits/watch.ts';
import { killIfAlive, startProcess, superviseProcess } from './process.ts';
import type { SandboxProcess, SpawnOptions } from './sandbox.ts';

/**
 * The first process is a shell, not bubblewrap's own reaper, because bubblewrap then exits only after the kernel has
 * emptied the PID namespace. --die-with-parent misses a worker that dies during set-up, so the shell asks the worker
 * for an answer before it runs the command. It asks again after a failure, while what the command started is still
 * there to be counted.
 */
function init({ processCap }: Confinement): string[] {
  // Should the host run out of memory all the same, the kernel is to end a sandbox and not Control.
  const expendable = 'echo 1000 >/proc/self/oom_score_adj';
  // dash has another name for it.
  const capped = processCap ? `ulimit -u ${processCap} || ulimit -p ${processCap}` : ':';
  const ask = 'echo >&5 && read -r _ <&5';
  const script = [
    `${ask} || exit`,
    `{ ${expendable}; ${capped}; } 2>/dev/null`,
    '(exec 5>&-; exec "$@") && exit',
    `code=$?; ${ask}; exit $code`,
  ];
  return ['/bin/sh', '-c', script.join('\n'), 'sandbox'];
}

/** Node gives a child sockets, on which `echo > /dev/stderr` fails. This puts a real pipe in between. */
const THROUGH_ONE_PIPE = 'exec > >(exec cat 3>&- 4>&- 5>&- 6>&- 7>&-) 2>&1';
/** Node and bubblewrap both pass on descriptors that Control inherited, or that a native library left open. */
const WITHOUT_STRAY_DESCRIPTORS =
  'cd /proc/self/fd; for fd in *; do ((fd > 6)) && exec {fd}>&-; done; cd /; exec -c "$@"';

/** A worker that dies in the instant after bubblewrap forks would leave the fork waiting for ever. */
const GUARD_SET_UP = '{ read -r _ <&7 || kill -KILL 0; } >&- 2>&- 3>&- 4>&- 5>&- 6>&- &';

export interface Start {
  bwrap: string;
  setup: string[];
  argv: string[];
  confinement: Confinement;
  watch: Watch;
}

/**
 * Descriptor 3 carries the set-up, 4 bubblewrap's report, 5 the worker's answer and 6 the system call filter. 7 ends
 * the guard of the set-up.
 */
export function startBubblewrap(
  { bwrap, setup, argv, confinement, watch }: Start,
  options: SpawnOptions,
): SandboxProcess {
  // The set-up goes through a descriptor, which keeps variables out of `ps`. A NUL would start a new argument there.
  if (setup.some((word) => word.includes('\0'))) throw new Error('A variable or path for the sandbox contains a NUL');
  const script = [GUARD_SET_UP, options.mergeOutput ? THROUGH_ONE_PIPE : '', WITHOUT_STRAY_DESCRIPTORS].join('\n');
  const wrapper = ['/bin/bash', '--norc', '-c', script, 'sandbox'];
  const command = [bwrap, '--args', '3', '--info-fd', '4', '--seccomp', '6', '--', ...init(confinement), ...argv];
  const child = startProcess([...wrapper, ...command], { cwd: '/', env: {}, channels: 5 });
  const [args, info, handshake, filter, guard] = child.stdio.slice(3) as [Duplex, Duplex, Duplex, Duplex, Duplex];
  args.end(setup.map((word) => `${word}\0`).join('')).resume();
  filter.end(confinement.seccomp).resume();
  const endGuard = once(() => guard.end('\n').resume());
  child.once('exit', endGuard);
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  const firstProcess = json(info).then(
    (report) => (report as { 'child-pid': number })['child-pid'],
    () => undefined,
  );
  // Killing the first process ends the namespace. Killing bubblewrap during its set-up would leave that running.
  async function killAll(): Promise<void> {
    const pid = await firstProcess;
    if (pid && isRunning()) killIfAlive(pid);
  }
  const supervised = superviseProcess(child, killAll, options);

  const admitted = firstProcess.then((pid) => (pid ? watch.admit(pid).then(() => pid) : undefined));
  handshake.once('data', async () => {
    const pid = await admitted;
    try {
      if (pid && isRunning()) watch.start(pid, supervised.kill);
      handshake.once('data', () => watch.checkNow().then(() => handshake.end('\n')));
      if (pid) handshake.write('\n');
      else handshake.end();
    } catch (error) {
      // With no answer the command does not run.
      child.stderr.unshift(`Its limits cannot be watched: ${messageOf(error)}\n`);
      handshake.end();
    }
    endGuard();
  });
  const exited = supervised.exited.then(async (code) => {
    await admitted;
    await watch.end();
    return watch.met ? null : code;
  });
  return {
    ...supervised,
    exited,
    get limitMet() {
      return watch.met;
    },
  };
}
