import { join, resolve } from 'node:path';
import type { Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { killIfAlive, startProcess, superviseProcess } from './box-process.ts';
import { baseEnvironment, proxyEnvironment } from './environment.ts';
import { realLocation } from './host-paths.ts';
import type { HostView } from './host-view.ts';
import { CONTROL_FOLDER, GATEWAY_PORT, HOME, WORKSPACE } from './layout.ts';
import { mountArguments } from './mount-arguments.ts';
import { prepareMountPoints, requestedMounts } from './mount-points.ts';
import type { RelayPlan } from './relay/main.ts';
import type { Box, BoxProcess, BoxSpec, GatewayAddress, Mount, SandboxSettings, SpawnOptions } from './sandbox.ts';

const ISOLATION = [
  ...['--unshare-all', '--unshare-user', '--uid', '1000', '--gid', '1000', '--cap-drop', 'ALL'],
  ...['--hostname', 'sandbox', '--die-with-parent', '--new-session', '--as-pid-1', '--clearenv'],
  ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--symlink', '/tmp', '/var/tmp'],
  // Under a worker that runs as root the agent owns the kernel's settings, capabilities or not.
  ...['--ro-bind', '/proc/sys', '/proc/sys'],
];

/**
 * The first process is a shell, not bubblewrap's own reaper, because bubblewrap then exits only after the kernel has
 * emptied the PID namespace. --die-with-parent misses a worker that dies during set-up; the `echo` to it fails then.
 */
const INIT = ['/bin/sh', '-c', 'echo >&5 || exit; exec 5>&-; (exec "$@"); exit $?', 'sandbox'];

/** Node gives a child sockets, on which `echo > /dev/stderr` fails. This puts a real pipe in between. */
const THROUGH_ONE_PIPE = 'exec > >(exec cat 3>&- 4>&- 5>&-) 2>&1';
/** Node and bubblewrap both pass on descriptors that Control inherited, or that a native library left open. */
const WITHOUT_STRAY_DESCRIPTORS =
  'cd /proc/self/fd; for fd in *; do ((fd > 5)) && exec {fd}>&-; done; cd /; exec -c "$@"';

const GATEWAY_URL = `http://127.0.0.1:${GATEWAY_PORT}`;
const SOCKET = join(CONTROL_FOLDER, 'gateway.sock');
const RELAY = join(CONTROL_FOLDER, 'relay');

interface Launch {
  argv: string[];
  env: Record<string, string>;
  mounts: Mount[];
}

export function openBubblewrapBox(bwrap: string, view: HostView, settings: SandboxSettings, spec: BoxSpec): Box {
  function spawn(argv: string[], options: SpawnOptions = {}): BoxProcess {
    const proxy = spec.gateway && proxyEnvironment(GATEWAY_URL);
    const command: Launch = {
      argv: argv.map((word, index) => (index === 0 && word === process.execPath ? view.node : word)),
      env: { ...baseEnvironment(HOME), ...view.env, ...proxy, ...settings.env, ...spec.env, ...options.env },
      mounts: [
        { host: spec.workspace, inside: WORKSPACE, writable: true },
        { host: spec.home, inside: HOME, writable: true },
        ...requestedMounts(spec, options),
      ],
    };
    const launch = spec.gateway ? behindRelay(command, spec.gateway, view.node) : command;
    prepareMountPoints(launch.mounts);
    const hidden = [...settings.hiddenPaths.map((path) => realLocation(resolve(path))), ...view.privateFiles];
    const setup = [
      ...ISOLATION,
      ...view.links.flatMap(({ inside, target }) => ['--symlink', target, inside]),
      ...[...view.mounts, ...launch.mounts].flatMap((mount) => mountArguments(mount, hidden)),
      ...['--remount-ro', '/', '--chdir', WORKSPACE],
      ...Object.entries(launch.env).flatMap(([name, value]) => ['--setenv', name, value]),
    ];
    return start(bwrap, setup, launch.argv, options);
  }
  return { spec, workspace: WORKSPACE, home: HOME, gatewayUrl: GATEWAY_URL, pathOf: (mount) => mount.inside, spawn };
}

/** The command's variables travel inside the plan, so that NODE_OPTIONS and the like do not reach the relay. */
function behindRelay({ argv, env, mounts }: Launch, gateway: GatewayAddress, node: string): Launch {
  const plan: RelayPlan = { socketPath: SOCKET, port: GATEWAY_PORT, loopbackHosts: gateway.loopbackHosts ?? [], env };
  return {
    argv: [node, '--no-warnings', join(RELAY, 'main.ts'), ...argv],
    env: { RELAY_PLAN: JSON.stringify(plan) },
    mounts: [
      ...mounts,
      { host: gateway.socketPath, inside: SOCKET },
      { host: join(import.meta.dirname, 'relay'), inside: RELAY },
    ],
  };
}

function start(bwrap: string, setup: string[], argv: string[], options: SpawnOptions): BoxProcess {
  // The set-up goes through a descriptor, which keeps variables out of `ps`. A NUL would start a new argument there.
  if (setup.some((word) => word.includes('\0'))) throw new Error('A variable or path for the sandbox contains a NUL');
  const script = [...(options.mergeOutput ? [THROUGH_ONE_PIPE] : []), WITHOUT_STRAY_DESCRIPTORS].join('; ');
  const wrapper = ['/bin/bash', '--norc', '-c', script, 'sandbox'];
  const child = startProcess([...wrapper, bwrap, '--args', '3', '--info-fd', '4', '--', ...INIT, ...argv], {
    cwd: '/',
    env: {},
    channels: 3,
  });
  const [args, info, lifeline] = child.stdio.slice(3) as [Duplex, Duplex, Duplex];
  args.end(setup.map((word) => `${word}\0`).join('')).resume();
  lifeline.resume();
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
