import { once } from 'node:events';
import { rmSync, symlinkSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { dirname, join, relative, resolve } from 'node:path';
import { baseEnvironment, gatewayEnvironment } from './environment.ts';
import { foldersOf, isWithin } from './host-paths.ts';
import { HOME, WORKSPACE } from './layout.ts';
import { makeRealFolders, requestedMounts } from './mount-points.ts';
import { killIfAlive, startProcess, superviseProcess } from './process.ts';
import { createRelay } from './relay/relay.mjs';
import type { GatewayAddress, Mount, OpenSandbox, SandboxSettings, SandboxSpec } from './sandbox.ts';
import { findToolchains, managersEnvironment } from './toolchains.ts';
import { withShimsFirst } from './version-managers.ts';

/** A watcher in the command's process group kills the group when the worker's end of descriptor 3 closes. */
const WATCHED = ['/bin/sh', '-c', '( (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-', 'sandbox'];
const MERGED = ['/bin/sh', '-c', 'exec "$@" 2>&1', 'sandbox'];
/** Nothing can listen on port 0. */
const NO_GATEWAY = 'http://127.0.0.1:0';

/** The variables that lead to the operator's toolchains from a home that is not theirs. */
export function toolEnvironment(settings: SandboxSettings): Record<string, string> {
  const { managers } = findToolchains(settings);
  const operators = withShimsFirst(foldersOf(settings.path), managers);
  const folders = [...operators, dirname(process.execPath), '/usr/bin', '/bin'];
  return { ...managersEnvironment(managers, (path) => path), PATH: [...new Set(folders)].join(':') };
}

/** The driver `none`: the same contract on the host's own paths and network, with no isolation. */
export async function openUnconfined(
  tools: Record<string, string>,
  settings: SandboxSettings,
  spec: SandboxSpec,
): Promise<OpenSandbox> {
  const [workspace, home] = [resolve(spec.workspace), resolve(spec.home)];
  const gatewayUrl = spec.gateway ? await serveOnLoopback(spec.gateway) : NO_GATEWAY;
  const roots = Object.entries({ [WORKSPACE]: workspace, [HOME]: home, [workspace]: workspace, [home]: home });

  /** A program looks for a mount in its home or workspace by that place, so a link stands there. */
  function linkIntoPlace({ host, inside }: Mount): void {
    const [name, root] = roots.findLast(([each]) => inside !== each && isWithin(inside, each)) ?? [];
    if (!name || !root) return;
    const path = relative(name, inside);
    const place = join(root, path);
    if (place === host) return;
    makeRealFolders(root, dirname(path));
    rmSync(place, { recursive: true, force: true });
    symlinkSync(host, place);
  }

  const spawn: OpenSandbox['spawn'] = (argv, options = {}) => {
    requestedMounts(spec, options).forEach(linkIntoPlace);
    const proxy = spec.gateway && gatewayEnvironment(spec.gateway, gatewayUrl, spec.gateway.certificates);
    const child = startProcess([...WATCHED, ...(options.mergeOutput ? MERGED : []), ...argv], {
      cwd: workspace,
      env: { ...baseEnvironment(home), ...tools, ...proxy, ...settings.env, ...spec.env, ...options.env },
      channels: 1,
    });
    const killGroup = (): void => void (child.pid && killIfAlive(-child.pid));
    child.once('exit', killGroup);
    return superviseProcess(child, killGroup, options);
  };
  return { spec, workspace, home, gatewayUrl, pathOf: (mount) => resolve(mount.host), spawn };
}

async function serveOnLoopback({ socketPath, closed }: GatewayAddress): Promise<string> {
  closed?.throwIfAborted();
  const relay = createRelay(socketPath).listen({ host: '127.0.0.1', port: 0, signal: closed }).unref();
  await once(relay, 'listening', { signal: closed });
  return `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
}
