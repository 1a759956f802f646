// Starts a repository's services in this sandbox and waits for each. Then it runs the program that it was given, or
// else the commands that it is sent. The sandbox ends with it, and takes the services along.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** @import { ChildProcess } from 'node:child_process' */
/** @import { CommandEvent, ServiceEvent, ServiceSettings, ServicesRequest } from '../requests.ts' */

const BASH = ['-e', '-o', 'pipefail', '-c'];
const LOG_END_BYTES = 4096;
const POLL_MS = 100;
/** With no `ready` to ask, a service counts as started once it has lasted this long. */
const FIRST_MOMENT_MS = 1000;
/** How long output may still come after a command's exit, should something that it started hold the pipe. */
const DRAIN_MS = 2000;

/** @type {ServicesRequest} */
const request = JSON.parse(process.env.CONTROL_SERVICES ?? '');
delete process.env.CONTROL_SERVICES;
// An agent that tidies up with `pkill node` should not end its own sandbox.
process.title = 'control-services';

/** @type {{ name: string, log: number, child: ChildProcess }[]} */
const started = [];

/** @param {ChildProcess} child */
function exitCodeOf({ exitCode, signalCode }) {
  return signalCode ? 128 + constants.signals[signalCode] : exitCode;
}

/** @param {number} file */
function endOf(file) {
  const buffer = Buffer.alloc(LOG_END_BYTES);
  const start = Math.max(0, fstatSync(file).size - LOG_END_BYTES);
  const text = buffer.toString('utf8', 0, readSync(file, buffer, 0, LOG_END_BYTES, start));
  // Whole lines only: half of a secret would not be redacted.
  return start > 0 ? text.replace(/^.*\n?/, '') : text;
}

/** @param {string} path */
function openLog(path) {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { recursive: true, force: true });
  return openSync(path, 'a+');
}

/**
 * A command that ends well may have left its server in the background, as `pg_ctl start` does.
 * @param {ServiceSettings} service
 * @returns {Promise<ServiceEvent>}
 */
async function start({ name, run, ready, timeout, logFile }) {
  const log = openLog(logFile);
  const child = spawn('bash', [...BASH, run], { stdio: ['ignore', log, log] });
  started.push({ name, log, child });
  if (!ready) {
    await Promise.race([once(child, 'exit'), sleep(FIRST_MOMENT_MS)]);
    const exitCode = exitCodeOf(child) || undefined;
    return { name, isReady: !exitCode, exitCode, output: endOf(log) };
  }
  const deadline = performance.now() + timeout;
  let probed = '';
  for (;;) {
    const probeLog = openLog(`${logFile}.ready`);
    const left = Math.max(1, Math.ceil(deadline - performance.now()));
    const probe = spawn('bash', [...BASH, ready], {
      stdio: ['ignore', probeLog, probeLog],
      timeout: left,
      killSignal: 'SIGKILL',
    });
    await once(probe, 'exit');
    probed = endOf(probeLog) || probed;
    closeSync(probeLog);
    rmSync(`${logFile}.ready`, { force: true });
    if (probe.exitCode === 0) break;
    const exitCode = exitCodeOf(child) || (probe.exitCode === 127 ? 127 : undefined);
    if (exitCode || performance.now() >= deadline)
      return { name, isReady: false, exitCode, output: endOf(log) + probed };
    await sleep(POLL_MS);
  }
  return { name, isReady: true, output: endOf(log) };
}

/**
 * @param {NodeJS.WriteStream} stream
 * @param {ServiceEvent | CommandEvent} event
 */
function send(stream, event) {
  return new Promise((resolve) => stream.write(`${JSON.stringify(event)}\n`, resolve));
}

/**
 * `cat` puts a real pipe in between, as `echo > /dev/stderr` fails on Node's sockets. What the command leaves running
 * ends with it, as when each has a sandbox of its own.
 * @param {string} command
 */
async function runCommand(command) {
  const script = `exec > >(exec cat) 2>&1; exec bash ${BASH.join(' ')} "$1"`;
  const child = spawn('bash', ['-c', script, 'check', command], {
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  const drained = once(child, 'close');
  child.stdout.setEncoding('utf8').on('data', (output) => send(process.stdout, { output }));
  await once(child, 'exit');
  await Promise.race([drained, sleep(DRAIN_MS)]);
  child.stdout.destroy();
  try {
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
  } catch {
    // It left nothing behind.
  }
  const logs = started.map(({ name, log, child: server }) => ({
    name,
    exitCode: exitCodeOf(server),
    output: endOf(log),
  }));
  await send(process.stdout, { exitCode: exitCodeOf(child) ?? 1, logs });
}

for (const service of request.services) await send(process.stderr, await start(service));

if (request.program) {
  const [program = '', ...args] = request.program.map((word) => word ?? process.execPath);
  const child = spawn(program, args, { stdio: 'inherit' });
  await once(child, 'exit');
  process.exit(exitCodeOf(child));
}
for await (const line of createInterface({ input: process.stdin })) await runCommand(JSON.parse(line));
process.exit(0);
