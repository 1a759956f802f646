import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, readFile, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../core/errors.ts';
import { unlessMissing } from '../store/disk.ts';
import { identify, isRunning, type ProcessIdentity, terminate } from './process-identity.ts';
import { type ServerPorts, serverCommand } from './server-command.ts';

const LOG = 'server.log';
const PID = 'server.pid';
const BANNER = 'started.txt';
const MAX_LOG_BYTES = 10_000_000;
const START_MS = 60_000;
const STOP_GRACE_MS = 2_000;
const POLL_MS = 25;

// The shell becomes the server only when told to. If its parent dies first it exits, so no server runs unrecorded.
const GATE = `umask 077; read -r go && echo $$ >${PID} && exec "$@" >${BANNER} </dev/null`;

/** Starts a server in `folder`, but only if `claim` accepts its process. It outlives this one. */
export async function launchServer(
  folder: string,
  ports: ServerPorts,
  claim: (server: ProcessIdentity) => Promise<boolean>,
): Promise<boolean> {
  const logPath = join(folder, LOG);
  const logSize = (await unlessMissing(stat(logPath)))?.size ?? 0;
  if (logSize > MAX_LOG_BYTES) await unlessMissing(rename(logPath, `${logPath}.old`));

  const log = await open(logPath, 'a', 0o600);
  const database = ['--db-filename', 'temporal.db', '--sqlite-pragma', 'journal_mode=WAL'];
  const child = spawn('/bin/sh', ['-c', GATE, 'agent-control', ...serverCommand(ports), ...database], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder },
    stdio: ['pipe', 'ignore', log.fd],
    // Ctrl-C must reach Control alone, which needs the server while it shuts down.
    detached: true,
  });
  child.unref();
  // A shell that died early shows as a server that did not start.
  child.stdin?.on('error', () => {});
  try {
    await once(child, 'spawn');
    if (!(await claim(await identify(child.pid as number)))) return false;
    await rm(join(folder, BANNER), { force: true });
    child.stdin?.write('go\n');
    return true;
  } finally {
    child.stdin?.end();
    await log.close();
  }
}

/** False if the server exits or hangs. A stranger could answer on its port, so the proof is the banner it prints. */
export async function becomesReady(folder: string, server: ProcessIdentity): Promise<boolean> {
  const deadline = Date.now() + START_MS;
  while (Date.now() < deadline && (await isRunning(server))) {
    if ((await unlessMissing(readFile(join(folder, BANNER), 'utf8')))?.includes('Server:')) return true;
    await sleep(POLL_MS);
  }
  return false;
}

export async function startFailure(folder: string): Promise<SetupError> {
  const log = (await unlessMissing(readFile(join(folder, LOG), 'utf8'))) ?? '';
  const lastLine = log.trim().split('\n').at(-1) ?? '';
  if (/temporal: not found/.test(lastLine)) {
    return new SetupError(
      'The temporal command is not on PATH. Start Control with bin/agent-control, which installs it.',
    );
  }
  return new SetupError(`The embedded Temporal did not start. ${join(folder, LOG)} ends: ${log.trim().slice(-600)}`);
}

export async function stopServer(folder: string, server: ProcessIdentity): Promise<void> {
  await rm(join(folder, PID), { force: true });
  await terminate(server, STOP_GRACE_MS);
}
