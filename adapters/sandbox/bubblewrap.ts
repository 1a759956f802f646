import { join, resolve } from 'node:path';
import { startBubblewrap } from './bubblewrap-process.ts';
import type { Confinement } from './confinement.ts';
import { baseEnvironment, gatewayEnvironment } from './environment.ts';
import { realLocation } from './host-paths.ts';
import type { HostView } from './host-view.ts';
import { CONTROL_FOLDER, GATEWAY_PORT, HOME, WORKSPACE } from './layout.ts';
import { mountArguments } from './mount-arguments.ts';
import { prepareMountPoints, requestedMounts } from './mount-points.ts';
import { nodeSnapshot } from './node-snapshot.ts';
import type { Command, GatewayAddress, OpenSandbox, RelaySettings, SandboxSettings, SandboxSpec } from './sandbox.ts';

const ISOLATION = [
  ...['--unshare-all', '--unshare-user', '--uid', '1000', '--gid', '1000', '--cap-drop', 'ALL'],
  ...['--hostname', 'sandbox', '--die-with-parent', '--new-session', '--as-pid-1', '--clearenv'],
  ...['--proc', '/proc', '--dev', '/dev', '--symlink', '/tmp', '/var/tmp'],
  // Under a worker that runs as root the agent owns the kernel's settings, capabilities or not.
  ...['--ro-bind', '/proc/sys', '/proc/sys'],
  // The sandbox dies with the worker only while its first process runs as it was started. The filter bars the other ways in.
  ...['--ro-bind', '/dev/null', '/proc/1/mem', '--ro-bind', '/dev/null', '/proc/1/task/1/mem'],
];

const GATEWAY_URL = `http://127.0.0.1:${GATEWAY_PORT}`;
const SOCKET = join(CONTROL_FOLDER, 'gateway.sock');
const CERTIFICATES = join(CONTROL_FOLDER, 'certificates');
const RELAY = join(CONTROL_FOLDER, 'relay');

export async function openBubblewrap(
  { bwrap, view, confinement }: { bwrap: string; view: HostView; confinement: Confinement },
  settings: SandboxSettings,
  spec: SandboxSpec,
): Promise<OpenSandbox> {
  const inMemory = await confinement.tmpfsArguments(bwrap);

  const spawn: OpenSandbox['spawn'] = (argv, options = {}) => {
    const proxy =
      spec.gateway && gatewayEnvironment(spec.gateway, GATEWAY_URL, spec.gateway.certificates && CERTIFICATES);
    const command: Command = {
      argv: argv.map((word, index) => (index === 0 && word === process.execPath ? view.node : word)),
      env: { ...baseEnvironment(HOME), ...view.env, ...proxy, ...settings.env, ...spec.env, ...options.env },
      mounts: [
        { host: spec.workspace, inside: WORKSPACE, writable: !spec.readOnly },
        { host: spec.home, inside: HOME, writable: true },
        ...view.homeMounts,
        ...requestedMounts(spec, options),
      ],
    };
    const launch = spec.gateway ? behindRelay(command, spec.gateway, view.node) : command;
    prepareMountPoints(launch.mounts);
    const hidden = [...settings.hiddenPaths.map((path) => realLocation(resolve(path))), ...view.privateFiles];
    const setup = [
      ...ISOLATION,
      ...inMemory,
      ...view.links.flatMap(({ inside, target }) => ['--symlink', target, inside]),
      ...mountArguments([...view.mounts, ...launch.mounts], hidden),
      ...['--chdir', WORKSPACE],
      ...Object.entries(launch.env).flatMap(([name, value]) => ['--setenv', name, value]),
    ];
    const writable = launch.mounts.filter((mount) => mount.writable).map(({ host }) => realLocation(resolve(host)));
    const watch = confinement.watch(bwrap, spec, options.freesDisk ? undefined : writable);
    const child = startBubblewrap({ bwrap, setup, argv: launch.argv, confinement, watch }, options);
    void child.exited.then(() => child.limitMet && spec.onLimit?.(child.limitMet));
    return child;
  };
  return { spec, workspace: WORKSPACE, home: HOME, gatewayUrl: GATEWAY_URL, pathOf: (mount) => mount.inside, spawn };
}

/** The command's variables travel inside the relay's settings, so that NODE_OPTIONS and the like do not reach the relay. */
function behindRelay({ argv, env, mounts }: Command, gateway: GatewayAddress, node: string): Command {
  const relay: RelaySettings = {
    socketPath: SOCKET,
    port: GATEWAY_PORT,
    loopbackHosts: gateway.loopbackHosts ?? [],
    env,
  };
  const snapshot = nodeSnapshot();
  return {
    argv: [node, '--snapshot-blob', snapshot.inside, join(RELAY, 'main.mjs'), ...argv],
    env: { RELAY_SETTINGS: JSON.stringify(relay) },
    mounts: [
      ...mounts,
      snapshot,
      { host: gateway.socketPath, inside: SOCKET },
      ...(gateway.certificates ? [{ host: gateway.certificates, inside: CERTIFICATES }] : []),
      { host: join(import.meta.dirname, 'relay'), inside: RELAY },
    ],
  };
}
