import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, readFile, readlink, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { fileURLToPath } from 'node:url';
import { openFolderStore } from '../../adapters/store/folder-store.ts';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';
import { isPortFree } from '../../adapters/temporal/free-port.ts';
import { identify, isRunning, terminate } from '../../adapters/temporal/process-identity.ts';
import { serverCommand } from '../../adapters/temporal/server-command.ts';
import { eventually } from '../support/eventually.ts';
import { newNamespace } from '../support/namespace.ts';
import { asRoot, asUser, NOBODY, temporalAnswers } from '../support/other-user.ts';
import { freePort } from '../support/ports.ts';

const FIRST_CONTROL = fileURLToPath(new URL('../temporal/first-control.ts', import.meta.url));
const LOOPBACK_IN_PROC = '0100007F';
const LISTEN_IN_PROC = '0A';
const setupError = (message) => ({ name: 'SetupError', message: expect.stringMatching(message) });
const onLinux = process.platform === 'linux' ? test : test.skip;

let options: { dataDir: string; port: number };
let cleanUps: (() => unknown)[];
beforeEach(async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'embedded temporal?-'));
  options = { dataDir, port: await freePort() };
  cleanUps = [() => rm(dataDir, { recursive: true })];
});
afterEach(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

async function start(changes = {}) {
  const temporal = await startEmbeddedTemporal({ ...options, ...changes });
  cleanUps.push(() => temporal.stop());
  return temporal;
}

async function connect({ address }) {
  const client = await connectTemporal({ address, namespace: 'default' });
  cleanUps.push(() => client.connection.close());
  return client;
}

async function startInAnotherProcess(env = {}) {
  const control = spawn(process.execPath, [FIRST_CONTROL, JSON.stringify(options)], {
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(control, 'close');
  const kill = () => control.kill('SIGKILL') && closed;
  cleanUps.push(kill);
  const server = await identify(Number.parseInt(await once(control.stdout, 'data'), 10));
  cleanUps.push(() => terminate(server, 0));
  return { server, kill };
}

async function readClaim() {
  return JSON.parse((await (await openFolderStore(join(options.dataDir, 'temporal'))).readDocument('claim')).text);
}

function usePath(folders) {
  const { PATH } = process.env;
  cleanUps.push(() => Object.assign(process.env, { PATH }));
  process.env.PATH = folders;
}

async function listeningAddresses(proc) {
  const links = (await readdir(`${proc}/fd`)).map((fd) => readlink(`${proc}/fd/${fd}`).catch(() => 'closed'));
  const own = await Promise.all(links);
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`${proc}/net/${name}`, 'utf8').catch(() => '')),
  );
  const sockets = tables
    .join('')
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  const listening = sockets.filter((socket) => socket[3] === LISTEN_IN_PROC && own.includes(`socket:[${socket[9]}]`));
  return listening.map((socket) => socket[1].split(':')[0]);
}

test('two starts at once share one server, with its version noted and 30 days of history, until it is stopped', async () => {
  const [one, other] = await Promise.all([start(), start()]);
  expect(one.pid).toBe(other.pid);
  expect([one.reused, other.reused].sort()).toEqual([false, true]);
  const pidFile = join(options.dataDir, 'temporal/server.pid');
  expect(await readFile(pidFile, 'utf8')).toBe(`${one.pid}\n`);
  expect(await readFile(join(options.dataDir, 'temporal/server-version'), 'utf8')).toMatch(/^1\.\d+\.\d+/);
  const { config } = await (await connect(one)).workflowService.describeNamespace({ namespace: 'default' });
  expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(30 * 86_400);

  await one.stop();
  expect([await isPortFree(options.port), existsSync(pidFile)]).toEqual([true, false]);
});

test('a killed server or relay comes back with its workflows, and stays down after stop', async () => {
  const temporal = await start({ ui: false });
  await expect(temporal.connectToUi()).rejects.toThrow('ENOENT');
  const handle = await (await connect(temporal)).workflow.start('any', { workflowId: 'kept', taskQueue: 'q' });
  const warnings = [];
  temporal.keepAlive({ warn: (message) => warnings.push(message) });
  const killed = [];
  for (const victim of ['server', 'relay']) {
    const claim = await readClaim();
    killed.push(claim.server.pid);
    process.kill(claim[victim].pid, 'SIGKILL');
    await eventually(() => expect(killed).not.toContain(temporal.pid));
    expect([await isRunning(claim.server), await isRunning(claim.relay)]).toEqual([false, false]);
    expect((await eventually(() => handle.describe())).status.name).toBe('RUNNING');
  }
  await temporal.stop();
  expect(await isPortFree(options.port)).toBe(true);
  expect(warnings).toEqual(killed.map((pid) => expect.stringContaining(`pid ${pid}`)));
});

test("a second Control leaves the first one's server alone, and takes it over once the first is dead", async () => {
  const first = await startInAnotherProcess();
  const second = await start();
  expect(second).toMatchObject({ reused: true, pid: first.server.pid });
  await second.stop();
  await expect(start({ port: await freePort() })).rejects.toMatchObject(setupError(/Another Control/));
  expect(await isRunning(first.server)).toBe(true);

  await first.kill();
  const copy = join(options.dataDir, 'copy');
  const filter = (path) => !path.endsWith('.sock');
  await cp(join(options.dataDir, 'temporal'), join(copy, 'temporal'), { recursive: true, filter });
  await expect(start({ dataDir: copy })).rejects.toMatchObject(setupError(/is in use/));
  const third = await start();
  expect(third).toMatchObject({ reused: true, pid: first.server.pid });
  await third.stop();
  expect(await isRunning(first.server)).toBe(false);
});

onLinux('a server left on old ports is replaced; it saw no secret and listened on loopback alone', async () => {
  const first = await startInAnotherProcess({ GITHUB_TOKEN: 'planted', TEMPORAL_ADDRESS: 'planted' });
  const proc = `/proc/${first.server.pid}`;
  expect(await readFile(`${proc}/environ`, 'utf8')).not.toContain('planted');
  const addresses = await listeningAddresses(proc);
  expect(addresses.length).toBeGreaterThanOrEqual(4);
  expect(new Set(addresses)).toEqual(new Set([LOOPBACK_IN_PROC]));

  await first.kill();
  const moved = await start({ port: await freePort() });
  expect([moved.reused, await isRunning(first.server)]).toEqual([false, false]);
});

test("someone else's Temporal on the port is never attached to, though the recorded pid is alive", async () => {
  const port = Number((await newNamespace()).address.split(':')[1]);
  const bystander = spawn('sleep', ['600']);
  cleanUps.push(() => bystander.kill());
  const folder = join(options.dataDir, 'temporal');
  const reused = { pid: bystander.pid, started: 'long ago' };
  const claim = {
    folder,
    server: reused,
    owner: reused,
    port,
    ports: { grpc: 1, http: 2, metrics: 3, ui: 4 },
    isolated: true,
  };
  await (await openFolderStore(folder)).swapDocument('claim', undefined, JSON.stringify(claim));
  await writeFile(join(folder, 'started.txt'), 'Temporal Server:');

  await expect(start({ port })).rejects.toMatchObject(setupError(`Port ${port} is in use.*change temporal.port`));
  expect((await identify(bystander.pid)).pid).toBe(bystander.pid);
});

test('a server that a killed Control left is found though its claim is damaged', async () => {
  const { server, kill } = await startInAnotherProcess();
  await kill();
  const [claim] = globSync('temporal/claim~document/text-*', { cwd: options.dataDir });
  await writeFile(join(options.dataDir, claim), '{"folder":');
  expect(await start()).toMatchObject({ reused: true, pid: server.pid });
});

test('a database that is lost while Control runs is a failure, as the new one is not set up', async () => {
  const temporal = await start();
  await rm(join(options.dataDir, 'temporal/temporal.db'));
  temporal.keepAlive({ warn() {} });
  process.kill(temporal.pid, 'SIGKILL');
  await expect(temporal.failure).rejects.toThrow(/temporal.db was missing.*must start again/);
});

test('a server that cannot start says why', async () => {
  await mkdir(join(options.dataDir, 'temporal'));
  const database = new DatabaseSync(join(options.dataDir, 'temporal/temporal.db'));
  database.exec('CREATE TABLE of_another_version (id)');
  database.close();
  await expect(start()).rejects.toMatchObject(
    setupError(/server\.log ends: [\s\S]*no such table[\s\S]*another version/),
  );
  expect(existsSync(join(options.dataDir, 'temporal/server-version'))).toBe(false);

  usePath(join(options.dataDir, 'empty'));
  await expect(start()).rejects.toMatchObject(setupError(/temporal command is not on PATH/));
});

test('the open server that 0.1.0 left running is replaced, and its database is kept and noted', async () => {
  await mkdir(join(options.dataDir, 'temporal'));
  const folder = await realpath(join(options.dataDir, 'temporal'));
  const ports = { grpc: options.port, ui: await freePort(), http: await freePort(), metrics: await freePort() };
  const [program, ...args] = [...serverCommand(ports), '--db-filename', 'temporal.db'];
  const server = await identify(spawn(program, args, { cwd: folder, stdio: 'ignore' }).pid);
  cleanUps.push(() => terminate(server, 0));
  const claim = { folder, server, owner: { pid: server.pid, started: 'long ago' }, ports };
  await (await openFolderStore(folder)).swapDocument('claim', undefined, JSON.stringify(claim));
  const client = await eventually(() => connect({ address: `127.0.0.1:${options.port}` }));
  const handle = await eventually(() => client.workflow.start('any', { workflowId: 'kept', taskQueue: 'q' }));

  expect(await start()).toMatchObject({ reused: false, isolated: true });
  expect([await isRunning(server), await isPortFree(ports.ui)]).toEqual([false, true]);
  expect((await eventually(() => handle.describe())).status.name).toBe('RUNNING');
  expect(existsSync(join(folder, 'server-version'))).toBe(true);
});

asRoot('with no namespace to be had it starts only if allowed, and closes what it can', async () => {
  await writeFile(join(options.dataDir, 'bwrap'), '#!/bin/sh\necho No namespace >&2; exit 1', { mode: 0o755 });
  const { PATH } = process.env;
  usePath(`${options.dataDir}:${PATH}`);
  await expect(start()).rejects.toMatchObject(setupError(/No namespace\nIt needs a network namespace/));

  const temporal = await start({ mustIsolate: false });
  expect(temporal.isolated).toBe(false);
  expect(await asUser(NOBODY, temporalAnswers, temporal.address)).toBe(false);
  const { ui, http } = (await readClaim()).ports;
  expect(temporal.exposedPorts).toEqual(expect.arrayContaining([ui, http]));
  expect((await fetch(`http://127.0.0.1:${http}/api/v1/namespaces/default/workflows`)).status).toBe(403);
  expect(await isPortFree(ui)).toBe(true);
  (await temporal.connectToUi()).destroy();

  process.env.PATH = PATH;
  expect(await start()).toMatchObject({ reused: false, isolated: true });
});
