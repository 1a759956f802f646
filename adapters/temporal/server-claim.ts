import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, SetupError } from '../../core/errors.ts';
import { parseJson } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { clearLostDatabase, DATABASE, isDatabaseDamaged } from './database.ts';
import { freePorts, LOOPBACK } from './free-port.ts';
import { isRunning, type ProcessIdentity } from './process-identity.ts';
import { type ServerPorts, serverPorts } from './server-command.ts';
import {
  areRunning,
  becomesReady,
  PID_FILE,
  prepareServer,
  startFailure,
  stopServer,
  UI_SOCKET,
} from './server-process.ts';
import { chooseProgram, databaseAdvice, noteVersion } from './server-version.ts';

const identity = z.object({ pid: z.int(), started: z.string() });

/** Swapped atomically, so that of two Controls starting at once only one opens the database. */
const claimSchema = z.object({
  /** A copy of `data_dir` must not take the original's server for its own. */
  folder: z.string(),
  owner: identity,
  server: identity,
  relay: identity.optional(),
  /** The relay's. */
  port: z.int(),
  /** The server's own, behind the relay. */
  ports: serverPorts,
  isolated: z.boolean(),
  serverVersion: z.string(),
});
export type Claim = z.output<typeof claimSchema>;

export interface ServerSetup {
  folder: string;
  claims: Store;
  self: ProcessIdentity;
  port: number;
  ui: boolean;
  mustIsolate: boolean;
  onDatabaseLost(message: string): void;
}

type Swap = (claim: Claim) => Promise<boolean>;

const CLAIM = 'claim';
const CLAIM_COPY = 'claim-copy';
/** What a claim of release 0.1.0 lacks. Its server has no relay, so it suits no port and is replaced. */
const NO_RELAY = { port: 0, isolated: false, serverVersion: '' };
export const storedClaim = claimSchema.partial({ port: true, isolated: true, serverVersion: true });
const LAUNCH_ATTEMPTS = 2;
const NEEDS_NAMESPACE =
  'It needs a network namespace from bubblewrap, to keep other users out. "agent-control doctor" says how to get one.';

/** Reuses the folder's server if it suits, and otherwise starts one. */
export async function ensureServer(setup: ServerSetup): Promise<{ claim: Claim; reused: boolean; shared: boolean }> {
  const { folder, claims, self: owner } = setup;
  for (let launches = 0; ; ) {
    const { live, version } = await readClaim(setup);
    const swap: Swap = async (claim) => {
      const isSwapped = await claims.swapDocument(CLAIM, version, JSON.stringify(claim));
      if (isSwapped) await claims.write(CLAIM_COPY, JSON.stringify(claim));
      return isSwapped;
    };

    if (live) {
      const shared = await belongsToAnother(setup, live);
      if (!shared && !(await swap({ ...live, owner }))) continue;
      const reused = shared || !launches;
      const isReady = suits(setup, live) && (await becomesReady(folder, live));
      if (isReady && (shared || !reused || isSound(live))) return { claim: live, reused, shared };
      if (shared && (await areRunning(live))) {
        throw new SetupError(
          `Another Control (pid ${live.owner.pid}) runs the Temporal in ${folder}, with other settings or an older ` +
            'version. Stop it, or give this one its own data_dir.',
        );
      }
      await stopServer(folder, live);
      continue;
    }

    if (launches === LAUNCH_ATTEMPTS) throw await startFailure(folder, await databaseAdvice(folder));
    if (await launch(setup, swap)) launches++;
  }
}

/** Stops the server, unless it belongs to another Control that is still running. */
export async function stopOwnServer(setup: ServerSetup): Promise<void> {
  const { live } = await readClaim(setup);
  if (live && !(await belongsToAnother(setup, live))) await stopServer(setup.folder, live);
}

/** For a server that ran on with no Control. A restart repairs what has happened to its files meanwhile. */
function isSound({ folder, isolated, ports }: Claim): boolean {
  const files = isolated && ports.ui ? [DATABASE, UI_SOCKET] : [DATABASE];
  return files.every((name) => existsSync(join(folder, name))) && !isDatabaseDamaged(folder);
}

function suits({ port, ui, mustIsolate }: ServerSetup, claim: Claim): boolean {
  return claim.port === port && (claim.ports.ui !== undefined) === ui && (claim.isolated || !mustIsolate);
}

/** False if another Control's claim came first. */
async function launch(setup: ServerSetup, swap: Swap): Promise<boolean> {
  const { folder, self: owner, port, mustIsolate } = setup;
  const { path: program, version: serverVersion } = await chooseProgram(folder);
  for (const isolated of mustIsolate ? [true] : [true, false]) {
    const ports = await choosePorts(setup, isolated);
    const waiting = await prepareServer({ folder, program, ports, isolated });
    if (!waiting) continue;
    try {
      if (!(await swap({ ...waiting.processes, folder, owner, port, ports, isolated, serverVersion }))) return false;
      const listener = await listen(setup);
      try {
        const loss = await clearLostDatabase(folder);
        if (loss) setup.onDatabaseLost(loss);
        if (!existsSync(join(folder, DATABASE))) await noteVersion(folder, serverVersion);
        await waiting.run(listener);
      } finally {
        listener.close();
      }
      return true;
    } finally {
      waiting.release();
    }
  }
  throw await startFailure(folder, mustIsolate ? NEEDS_NAMESPACE : '');
}

async function choosePorts({ port, ui: hasUi }: ServerSetup, isolated: boolean): Promise<ServerPorts> {
  const [grpc = 0, http = 0, metrics = 0, ui] = (await freePorts(5)).filter((each) => each !== port);
  // All of 127/8 is loopback on Linux, and a web page cannot search that many addresses for an unguarded UI.
  const isHidden = !isolated && process.platform === 'linux';
  const uiHost = isHidden ? [127, randomInt(1, 255), randomInt(256), randomInt(1, 255)].join('.') : undefined;
  return { grpc, http, metrics, ...(hasUi && { ui, uiHost }) };
}

async function listen({ port, folder }: ServerSetup): Promise<Server> {
  const listener = createServer((socket) => socket.destroy()).listen(port, LOOPBACK);
  await once(listener, 'listening').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EADDRINUSE')
      throw new SetupError(`Cannot listen on ${LOOPBACK}:${port} (${messageOf(error)}). Change temporal.port.`);
    const pidFile = join(folder, PID_FILE);
    const advice = existsSync(pidFile)
      ? ` If it is a Temporal that Control left, its process id is in ${pidFile}.`
      : '';
    throw new SetupError(
      `Port ${port} is in use by another program. Stop that program, or change temporal.port.${advice}`,
    );
  });
  return listener;
}

/** A claim is live while any of its processes is. Without the copy, a damaged one's server would keep the port. */
async function readClaim({ claims, folder }: ServerSetup): Promise<{ live?: Claim; version?: string }> {
  const document = await claims.readDocument(CLAIM);
  const stored = parseJson(document?.text, storedClaim) ?? parseJson(await claims.read(CLAIM_COPY), storedClaim);
  const claim = stored && { ...NO_RELAY, ...stored };
  const processes = claim?.folder === folder ? [claim.server, claim.relay] : [];
  const isActive = (await Promise.all(processes.map((each) => each && isRunning(each)))).some(Boolean);
  return { live: isActive ? claim : undefined, version: document?.version };
}

async function belongsToAnother({ self }: ServerSetup, { owner }: Claim): Promise<boolean> {
  return owner.pid !== self.pid && (await isRunning(owner));
}
