import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type FileHandle, open, readFile, rename, rm, stat } from 'node:fs/promises';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { compact } from 'es-toolkit';
import { SetupError } from '../../core/errors.ts';
import { findProgram } from '../sandbox/host-paths.ts';
import { unlessMissing } from '../store/disk.ts';
import { DATABASE } from './database.ts';
import { identify, isRunning, type ProcessIdentity, terminate } from './process-identity.ts';
import { SOCKET_TABLES } from './relay/socket-owner.mjs';
import { type ServerPorts, serverCommand } from './server-command.ts';

export const UI_SOCKET = 'ui.sock';
export const PID_FILE = 'server.pid';
const LOG = 'server.log';
const BANNER = 'started.txt';
const MAX_LOG_BYTES = 10_000_000;
const START_MS = 60_000;
const STOP_GRACE_MS = 2_000;
const POLL_MS = 25;

// The shell becomes the server only when told to. If Control dies first it exits, so no server runs unrecorded.
const GATE = `read -r go && echo $$ >${PID_FILE} && echo $$ >${BANNER} && exec "$@" >>${BANNER} </dev/null`;
/** The server has ports that cannot be chosen or closed, and none asks who calls. Only its network is its own. */
const OWN_NETWORK = ['--unshare-user', '--unshare-net', '--dev-bind', '/', '/'];
const RELAY = [process.execPath, '--max-semi-space-size=1', join(import.meta.dirname, 'relay/main.mjs')];
/** After standard input, output and error, and the channel for messages. */
const FIRST_TABLE_FD = 4;

export interface RelaySettings {
  shellArguments: string[];
  env: Record<string, string | undefined>;
  /** Open descriptors of the socket tables. */
  tables: number[];
  user: number | undefined;
  grpcPort: number;
  ui?: { socket: string; port: number };
}

export interface ServerProcesses {
  server: ProcessIdentity;
  /** A server that 0.1.0 started has none. */
  relay?: ProcessIdentity | undefined;
}

export interface Launch {
  folder: string;
  program: string;
  ports: ServerPorts;
  /** In a network namespace of its own. */
  isolated: boolean;
}

/** A server that has its process, but has opened nothing yet. */
export interface WaitingServer {
  processes: ServerProcesses;
  /** Hands it the socket on which it is to be reached. From then on it outlives this process. */
  run(listener: Server): Promise<void>;
  /** Ends it, unless it runs. */
  release(): void;
}

/** Undefined if it could not be started, and then the log says why. */
export async function prepareServer(launch: Launch): Promise<WaitingServer | undefined> {
  const logPath = join(launch.folder, LOG);
  const logSize = (await unlessMissing(stat(logPath)))?.size ?? 0;
  if (logSize > MAX_LOG_BYTES) await unlessMissing(rename(logPath, `${logPath}.old`));

  const log = await open(logPath, 'a', 0o600);
  const tables = compact(await Promise.all(SOCKET_TABLES.map((path) => unlessMissing(open(path)))));
  try {
    const bwrap = launch.isolated ? findProgram('bwrap', process.env.PATH ?? '') : undefined;
    if (launch.isolated && !bwrap) return void (await log.write('bwrap is not on PATH\n'));
    return await awaitProcesses(spawnRelay(launch, bwrap, log, tables));
  } finally {
    await Promise.all([log, ...tables].map((file) => file.close()));
  }
}

async function awaitProcesses(child: ChildProcess): Promise<WaitingServer | undefined> {
  const disconnected = once(child, 'disconnect');
  const [pids] = (await Promise.race([once(child, 'message'), disconnected])) as [{ relay: number; server: number }?];
  if (!pids) return undefined;
  return {
    processes: { server: await identify(pids.server), relay: await identify(pids.relay) },
    async run(listener) {
      // A relay that died early shows as a server that did not start.
      child.send('go', listener, () => {});
      await disconnected;
    },
    release() {
      if (child.connected) child.disconnect();
    },
  };
}

function spawnRelay(launch: Launch, bwrap: string | undefined, log: FileHandle, tables: FileHandle[]): ChildProcess {
  const { folder, program, ports, isolated } = launch;
  const database = ['--db-filename', DATABASE, '--sqlite-pragma', 'journal_mode=WAL'];
  const settings: RelaySettings = {
    shellArguments: ['-c', GATE, 'agent-control', ...serverCommand(ports, program), ...database],
    // For a user who is not in /etc/passwd, the server does not start without USER.
    env: { PATH: process.env.PATH, HOME: folder, USER: 'agent-control' },
    tables: tables.map((_table, index) => FIRST_TABLE_FD + index),
    user: process.getuid?.(),
    grpcPort: ports.grpc,
    ui: isolated && ports.ui ? { socket: UI_SOCKET, port: ports.ui } : undefined,
  };
  const [command = '', ...args] = bwrap ? [bwrap, ...OWN_NETWORK, '--chdir', folder, '--', ...RELAY] : RELAY;
  const child = spawn(command, args, {
    cwd: folder,
    env: { RELAY_SETTINGS: JSON.stringify(settings) },
    stdio: ['ignore', 'ignore', log.fd, 'ipc', ...tables.map(({ fd }) => fd)],
    // Ctrl-C must reach Control alone, which needs the server while it shuts down.
    detached: true,
  });
  child.unref();
  return child;
}

export async function areRunning({ server, relay }: ServerProcesses): Promise<boolean> {
  return (await isRunning(server)) && (!relay || (await isRunning(relay)));
}

/** False if the server exits or hangs. Another program could answer on its port, so only the banner that it prints counts. */
export async function becomesReady(folder: string, processes: ServerProcesses): Promise<boolean> {
  const deadline = Date.now() + START_MS;
  while (Date.now() < deadline && (await areRunning(processes))) {
    const banner = await unlessMissing(readFile(join(folder, BANNER), 'utf8'));
    if (banner?.startsWith(`${processes.server.pid}\n`) && banner.includes('Server:')) return true;
    await sleep(POLL_MS);
  }
  return false;
}

export async function startFailure(folder: string, advice = ''): Promise<SetupError> {
  const log = (await unlessMissing(readFile(join(folder, LOG), 'utf8'))) ?? '';
  const message = `The embedded Temporal did not start. ${join(folder, LOG)} ends: ${log.trim().slice(-600)}`;
  return new SetupError(`${message}\n${advice}`.trim());
}

export async function stopServer(folder: string, { server, relay }: ServerProcesses): Promise<void> {
  await Promise.all([PID_FILE, UI_SOCKET].map((name) => rm(join(folder, name), { force: true })));
  await terminate(server, STOP_GRACE_MS);
  if (relay) await terminate(relay, STOP_GRACE_MS);
}
