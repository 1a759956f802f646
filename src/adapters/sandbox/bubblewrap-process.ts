import type { Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { once } from 'es-toolkit';
import { killIfAlive, startProcess, superviseProcess } from './box-process.ts';
import type { BoxProcess, SpawnOptions } from './sandbox.ts';

/**
 * The first process is a shell, not bubblewrap's own reaper, because bubblewrap then exits only after the kernel has
 * emptied the PID namespace. --die-with-parent misses a worker that dies during set-up, so the shell asks the worker
 * for an answer before it runs the command.
 */
const INIT = ['/bin/sh', '-c', 'echo >&5 && read -r _ <&5 || exit; exec 5>&-; (exec "$@"); exit $?', 'sandbox'];

/** Node gives a child sockets, on which `echo > /dev/stderr` fails. This puts a real pipe in between. */
const THROUGH_ONE_PIPE = 'exec > >(exec cat 3>&- 4>&- 5>&- 6>&-) 2>&1';
/** Node and bubblewrap both pass on descriptors that Control inherited, or that a native library left open. */
const WITHOUT_STRAY_DESCRIPTORS =
  'cd /proc/self/fd; for fd in *; do ((fd > 5)) && exec {fd}>&-; done; cd /; exec -c "$@"';

/** A worker that dies in the instant after bubblewrap forks would leave the fork waiting for ever. */
const WATCH_SET_UP = '{ read -r _ <&6 || kill -KILL 0; } >&- 2>&- 3>&- 4>&- 5>&- &';

/** Descriptor 3 carries the set-up, 4 bubblewrap's report, 5 the worker's answer, and 6 ends the watch. */
export function startBubblewrap(bwrap: string, setup: string[], argv: string[], options: SpawnOptions): BoxProcess {
  // The set-up goes through a descriptor, which keeps variables out of `ps`. A NUL would start a new argument there.
  if (setup.some((word) => word.includes('\0'))) throw new Error('A variable or path for the sandbox contains a NUL');
  const script = [WATCH_SET_UP, options.mergeOutput ? THROUGH_ONE_PIPE : '', WITHOUT_STRAY_DESCRIPTORS].join('\n');
  const wrapper = ['/bin/bash', '--norc', '-c', script, 'sandbox'];
  const child = startProcess([...wrapper, bwrap, '--args', '3', '--info-fd', '4', '--', ...INIT, ...argv], {
    cwd: '/',
    env: {},
    channels: 4,
  });
  const [args, info, lifeline, watch] = child.stdio.slice(3) as [Duplex, Duplex, Duplex, Duplex];
  args.end(setup.map((word) => `${word}\0`).join('')).resume();
  const endWatch = once(() => watch.end('\n').resume());
  lifeline.once('data', () => {
    lifeline.end('\n');
    endWatch();
  });
  child.once('exit', endWatch);
  const firstProcess = json(info).then(
    (report) => (report as { 'child-pid': number })['child-pid'],
    () => undefined,
  );
  // Killing the first process ends the namespace. Killing bubblewrap during its set-up would leave that running.
  async function killAll(): Promise<void> {
    const pid = await firstProcess;
    if (pid && child.exitCode === null && child.signalCode === null) killIfAlive(pid);
  }
  return superviseProcess(child, killAll, options);
}
