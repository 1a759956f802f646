import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { retry } from 'es-toolkit';
import { messageOf, SetupError } from '../../core/errors.ts';
import { openFolderStore } from '../store/folder-store.ts';
import type { Store } from '../store/store.ts';
import { connectTemporal } from './connect.ts';
import { freePorts, isPortFree, LOOPBACK } from './free-port.ts';
import { setRetention } from './namespace.ts';
import { identify, isRunning, type ProcessIdentity } from './process-identity.ts';
import type { ServerPorts } from './server-command.ts';
import { becomesReady, launchServer, startFailure, stopServer } from './server-process.ts';

export interface EmbeddedOptions {
  dataDir: string;
  port: number;
  uiPort: number;
  ui?: boolean;
}

export interface EmbeddedTemporal {
  readonly address: string;
  /** Undefined with `ui: false`. */
  readonly uiUrl: string | undefined;
  /** gRPC, UI, HTTP and metrics. The server picks a few more loopback ports itself, for its inner services. */
  readonly ports: number[];
  readonly pid: number;
  /** True when the server was already running. */
  readonly adopted: boolean;
  /** Restarts the server whenever it dies, until `stop`. */
  keepAlive(log: { warn(message: string): void }): void;
  /** Stops the server, unless it belongs to another Control that is still running. */
  stop(): Promise<void>;
}

/** Swapped atomically, so that of two Controls starting at once only one opens the database. */
interface Claim {
  /** A copy of `data_dir` must not take the original's server for its own. */
  folder: string;
  server: ProcessIdentity;
  owner: ProcessIdentity;
  ports: ServerPorts;
}

interface Site {
  folder: string;
  claims: Store;
  self: ProcessIdentity;
  grpc: number;
  ui: number | undefined;
}

const CLAIM = 'claim';
const RETENTION_DAYS = 30;
const LAUNCH_ATTEMPTS = 2;
const WATCH_MS = 250;
const RESTART_PAUSE_MS = 2_000;

export async function startEmbeddedTemporal(options: EmbeddedOptions): Promise<EmbeddedTemporal> {
  const site = await openSite(options);
  const first = await ensureServer(site);
  let { claim } = first;
  const stopping = new AbortController();
  let watching: Promise<void> | undefined;

  const pause = (ms: number): Promise<boolean> => sleep(ms, true, { signal: stopping.signal }).catch(() => false);
  const watch = async (log: { warn(message: string): void }): Promise<void> => {
    while (await pause(WATCH_MS)) {
      try {
        if (await isRunning(claim.server)) continue;
        log.warn(`The embedded Temporal (pid ${claim.server.pid}) has stopped; starting it again`);
        ({ claim } = await ensureServer(site));
      } catch (error) {
        log.warn(messageOf(error));
        await pause(RESTART_PAUSE_MS);
      }
    }
  };

  const embedded: EmbeddedTemporal = {
    address: `${LOOPBACK}:${site.grpc}`,
    uiUrl: site.ui === undefined ? undefined : `http://${LOOPBACK}:${site.ui}`,
    adopted: first.adopted,
    get ports() {
      return Object.values(claim.ports).filter((port) => port !== undefined);
    },
    get pid() {
      return claim.server.pid;
    },
    keepAlive(log) {
      watching ??= watch(log);
    },
    async stop() {
      stopping.abort();
      await watching;
      const { live } = await readClaim(site);
      if (live && !(await belongsToAnother(site, live))) await stopServer(site.folder, live.server);
    },
  };
  try {
    await retry(() => keepHistories(embedded.address), { retries: 5, delay: WATCH_MS });
  } catch (error) {
    const hasDied = !(await isRunning(claim.server));
    await embedded.stop();
    throw hasDied ? await startFailure(site.folder) : error;
  }
  return embedded;
}

async function openSite({ dataDir, port, uiPort, ui = true }: EmbeddedOptions): Promise<Site> {
  if (ui && port === uiPort) throw new SetupError(`temporal.port and temporal.ui_port are both ${port}. Change one.`);
  await mkdir(join(dataDir, 'temporal'), { recursive: true, mode: 0o700 });
  const folder = await realpath(join(dataDir, 'temporal'));
  const [claims, self] = await Promise.all([openFolderStore(folder), identify(process.pid)]);
  return { folder, claims, self, grpc: port, ui: ui ? uiPort : undefined };
}

async function ensureServer(site: Site): Promise<{ claim: Claim; adopted: boolean }> {
  const { folder, claims, self: owner, grpc, ui } = site;
  for (let launches = 0; ; ) {
    const { live, version } = await readClaim(site);
    const swap = (claim: Claim): Promise<boolean> => claims.swapDocument(CLAIM, version, JSON.stringify(claim));

    if (live) {
      const shared = await belongsToAnother(site, live);
      if (!shared && !(await swap({ ...live, owner }))) continue;
      const samePorts = live.ports.grpc === grpc && live.ports.ui === ui;
      if (samePorts && (await becomesReady(folder, live.server))) return { claim: live, adopted: shared || !launches };
      if (!(await isRunning(live.server))) continue;
      if (shared) {
        throw new SetupError(
          `Another Control (pid ${live.owner.pid}) runs the Temporal in ${folder}, which does not answer on this ` +
            "one's ports. Stop it, or give this one its own data_dir.",
        );
      }
      await stopServer(folder, live.server);
      continue;
    }

    const taken = await takenPort(site);
    // The listener may be the server of a Control that claimed this folder a moment ago.
    if (taken && (await readClaim(site)).version !== version) continue;
    if (taken) throw taken;
    if (launches === LAUNCH_ATTEMPTS) throw await startFailure(folder);
    const [http, metrics] = (await freePorts(4)).filter((port) => port !== grpc && port !== ui) as [number, number];
    const ports = { grpc, ui, http, metrics };
    if (await launchServer(folder, ports, (server) => swap({ folder, server, owner, ports }))) launches++;
  }
}

async function readClaim({ claims, folder }: Site): Promise<{ live?: Claim; version?: string }> {
  const document = await claims.readDocument(CLAIM);
  const claim = document && (JSON.parse(document.text) as Claim);
  const isLive = claim?.folder === folder && (await isRunning(claim.server));
  return { live: isLive ? claim : undefined, version: document?.version };
}

async function belongsToAnother({ self }: Site, { owner }: Claim): Promise<boolean> {
  return owner.pid !== self.pid && (await isRunning(owner));
}

async function takenPort({ grpc, ui }: Site): Promise<SetupError | undefined> {
  for (const [key, port] of [['temporal.port', grpc] as const, ['temporal.ui_port', ui] as const]) {
    if (port === undefined || (await isPortFree(port))) continue;
    return new SetupError(`Port ${port} is in use by another program. Stop that program, or change ${key}.`);
  }
  return undefined;
}

async function keepHistories(address: string): Promise<void> {
  const client = await connectTemporal({ address, namespace: 'default' });
  await setRetention(client, RETENTION_DAYS).finally(() => client.connection.close());
}
