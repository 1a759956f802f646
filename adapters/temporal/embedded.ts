import { once } from 'node:events';
import { mkdir, open, realpath } from 'node:fs/promises';
import { connect, type NetConnectOpts, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { compact, noop, retry } from 'es-toolkit';
import { messageOf } from '../../core/errors.ts';
import { openFolderStore } from '../store/folder-store.ts';
import { connectTemporal } from './connect.ts';
import { LOOPBACK } from './free-port.ts';
import { identify } from './process-identity.ts';
import { type Claim, ensureServer, type ServerSetup, stopOwnServer } from './server-claim.ts';
import { areRunning, startFailure, UI_SOCKET } from './server-process.ts';
import { databaseAdvice, notedVersion, noteVersion } from './server-version.ts';

export interface EmbeddedOptions {
  dataDir: string;
  port: number;
  ui?: boolean;
  /** With false, it runs on the machine's own network where it can get no namespace. */
  mustIsolate?: boolean;
  warn?(message: string): void;
}

export interface EmbeddedTemporal {
  /** It admits only this user and root. */
  readonly address: string;
  /** Whether it has a network namespace of its own. */
  readonly isolated: boolean;
  /** Those that a server with no namespace has on loopback. It picks a few more itself, for its inner services. */
  readonly exposedPorts: number[];
  readonly pid: number;
  /** True when the server was already running. */
  readonly reused: boolean;
  /** True when another Control was running it. */
  readonly shared: boolean;
  /** A connection to its web UI, which asks for no token itself. */
  connectToUi(): Promise<Socket>;
  /** Restarts the server whenever it dies, until `stop`. */
  keepAlive(log: { warn(message: string): void }): void;
  /** Rejects if it came back with a new database, which lacks all that Control sets up when it starts. */
  readonly failure: Promise<never>;
  /** Stops the server, unless it belongs to another Control that is still running. */
  stop(): Promise<void>;
}

const RETENTION_SECONDS = 30 * 24 * 60 * 60;
const WATCH_MS = 250;
const RESTART_PAUSE_MS = 2_000;

export function temporalFolder(dataDir: string): string {
  return join(dataDir, 'temporal');
}

export async function startEmbeddedTemporal(options: EmbeddedOptions): Promise<EmbeddedTemporal> {
  const { dataDir, port, ui = true, mustIsolate = true, warn = noop } = options;
  await mkdir(temporalFolder(dataDir), { recursive: true, mode: 0o700 });
  const folder = await realpath(temporalFolder(dataDir));
  const [claims, self] = await Promise.all([openFolderStore(folder), identify(process.pid)]);
  const setup: ServerSetup = { folder, claims, self, port, ui, mustIsolate, onDatabaseLost: warn };
  const first = await ensureServer(setup);
  const { promise: failure, reject } = Promise.withResolvers<never>();
  failure.catch(noop);
  const onDatabaseLost = (message: string): void => reject(new Error(`${message} Control must start again.`));
  let { claim } = first;
  const stopping = new AbortController();
  let watching: Promise<void> | undefined;

  const pause = (ms: number): Promise<boolean> => sleep(ms, true, { signal: stopping.signal }).catch(() => false);
  const watch = async (log: { warn(message: string): void }): Promise<void> => {
    while (await pause(WATCH_MS)) {
      try {
        if (await areRunning(claim)) continue;
        log.warn(`The embedded Temporal (pid ${claim.server.pid}) has stopped; starting it again`);
        ({ claim } = await ensureServer({ ...setup, onDatabaseLost }));
      } catch (error) {
        log.warn(messageOf(error));
        await pause(RESTART_PAUSE_MS);
      }
    }
  };

  const embedded: EmbeddedTemporal = {
    address: `${LOOPBACK}:${port}`,
    reused: first.reused,
    shared: first.shared,
    failure,
    get isolated() {
      return claim.isolated;
    },
    get exposedPorts() {
      const { grpc, ui, http, metrics } = claim.ports;
      return claim.isolated ? [] : compact([grpc, ui, http, metrics]);
    },
    get pid() {
      return claim.server.pid;
    },
    connectToUi: () => connectToUi(claim),
    keepAlive(log) {
      watching ??= watch(log);
    },
    async stop() {
      stopping.abort();
      await watching;
      await stopOwnServer(setup);
    },
  };
  try {
    await retry(() => setRetention(embedded.address), { retries: 5, delay: WATCH_MS });
    // The database's version was not on record, and this one has just opened it.
    if (!(await notedVersion(folder))) await noteVersion(folder, claim.serverVersion);
  } catch (error) {
    const hasDied = !(await areRunning(claim));
    await embedded.stop();
    throw hasDied ? await startFailure(folder, await databaseAdvice(folder)) : error;
  }
  return embedded;
}

async function connectToUi({ folder, isolated, ports }: Claim): Promise<Socket> {
  if (!isolated) return connected({ host: ports.uiHost ?? LOOPBACK, port: ports.ui ?? 0 });
  // A socket's path may have only 107 bytes, and the folder's own can be longer.
  const handle = await open(folder);
  return connected({ path: `/proc/self/fd/${handle.fd}/${UI_SOCKET}` }).finally(() => handle.close());
}

async function connected(to: NetConnectOpts): Promise<Socket> {
  const socket = connect(to);
  await once(socket, 'connect');
  return socket;
}

async function setRetention(address: string): Promise<void> {
  const client = await connectTemporal({ address, namespace: 'default' });
  const config = { workflowExecutionRetentionTtl: { seconds: RETENTION_SECONDS as never } };
  await client.workflowService
    .updateNamespace({ namespace: 'default', config })
    .finally(() => client.connection.close());
}
