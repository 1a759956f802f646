import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { once as onlyOnce, uniq, uniqBy } from 'es-toolkit';
import { hostOf } from '../../config/proxy.ts';
import type { Registry } from '../../config/secrets.ts';
import { asBundle, trustedCertificates, unknownToNode } from '../network/certificates.ts';
import { ALL_CERTIFICATES, EXTRA_CERTIFICATES } from '../sandbox/layout.ts';
import type { GatewayAddress } from '../sandbox/sandbox.ts';
import { removeTree } from '../store/host-folder.ts';
import { COMMAND_PATH, type CommandHandler, serveCommand } from './commands.ts';
import { HostProxy } from './host-proxy.ts';
import { formatHost, isLoopback, parseHosts } from './host-rules.ts';
import { type ModelAccess, ModelCalls } from './model-calls.ts';
import { Refusal } from './refusal.ts';
import type { ServerCertificate } from './server-certificate.ts';

export interface GatewayOptions {
  /** A private host folder, of any length. */
  socketDir: string;
  /** `host` or `host:port`, 443 by default. */
  allowHosts: string[];
  /** The `host:port` of Control's listeners, Temporal and its UI: refused even when allowed, under any name. */
  forbidden: string[];
  /** Reachable too, for reading, with their tokens. */
  registries?: Registry[];
  /** Without it, model calls are refused. */
  model?: ModelAccess;
  commands?: CommandHandler | undefined;
}

export interface Gateway extends GatewayAddress {
  tokens(): number;
  /** For how long no model call has been open. One that is silent or queued is open. */
  modelIdleMs(): number;
  /** The first hosts that were refused, as `host:port`. */
  refusedHosts(): string[];
  /** Why connections that were allowed failed, in whole sentences with the remedy. */
  faults(): string[];
  /** Cuts what is in flight. Afterwards `tokens()` is final, and no callback is called. */
  close(): Promise<void>;
}

const MAX_CONNECTIONS = 256;
const TRAFFIC_CHECK_MS = 1000;
/** The kernel takes 107 bytes on Linux and 103 on macOS. */
const MAX_SOCKET_PATH_BYTES = 103;

/** Opens the one way out of a sandbox: model calls, and a proxy to the allowed hosts, on a Unix socket. */
export async function openGateway(options: GatewayOptions): Promise<Gateway> {
  const { socketDir, allowHosts, forbidden, registries = [], model, commands } = options;
  const allowed = parseHosts(allowHosts);
  const urls = registries.map(({ url }) => new URL(url));
  const certificate = await certificateFor(urls);
  const proxy = new HostProxy({ allowed, forbidden: parseHosts(forbidden), registries, certificate });
  const closing = new AbortController();
  const calls = model && new ModelCalls(model, closing.signal);
  const serving = new Set<Promise<void>>();
  const sockets = new Set<Socket>();
  let servedAt = performance.now();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      if (commands && request.url?.startsWith(COMMAND_PATH)) return await serveCommand(request, response, commands);
      if (!calls) throw new Refusal(403, 'This sandbox may not call a model.');
      await calls.serve(request, response);
    } catch (error) {
      // Ending the connection without ending the reply lets what was written arrive, and shows that it was cut.
      if (response.headersSent) return response.socket?.destroySoon();
      request.resume();
      const refusal = error instanceof Refusal ? error : new Refusal(500, 'The gateway could not handle the request.');
      refusal.send(response, model?.endpoint.api);
    }
  }

  // No time limits: a call may be queued, and closing an idle connection would race with its next request.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    if (!request.url?.startsWith('/')) return void proxy.forward(request, response);
    const served = serve(request, response).finally(() => {
      serving.delete(served);
      servedAt = performance.now();
    });
    serving.add(served);
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on('connect', (request, socket, head) => proxy.tunnel(request, socket as Socket, head));
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy()).once('close', () => sockets.delete(socket));
  });

  const files = new AsyncDisposableStack();
  const socketPath = await reserveSocketPath(socketDir, files);
  let certificates: string;
  try {
    await once(server.listen(socketPath), 'listening');
    await chmod(socketPath, 0o600);
    certificates = files.adopt(await writeTrustFiles(socketDir, certificate?.authority), removeTree);
  } catch (error) {
    server.close();
    await files.disposeAsync();
    throw error;
  }
  const watch = model && watchTraffic(sockets, model);

  return {
    socketPath,
    loopbackHosts: uniqBy([...allowed, ...urls.map(hostOf)].filter(isLoopback), formatHost),
    certificates,
    tokenVariables: registries.flatMap(({ variable }) => variable ?? []),
    closed: closing.signal,
    tokens: () => calls?.tokens ?? 0,
    modelIdleMs: () => (serving.size > 0 ? 0 : performance.now() - servedAt),
    refusedHosts: () => [...proxy.refusedHosts],
    faults: () => [...proxy.faults],
    close: onlyOnce(async () => {
      clearInterval(watch);
      closing.abort();
      const stopped = once(server.close(), 'close');
      for (const each of sockets) each.destroy();
      proxy.close();
      await Promise.all([stopped, ...serving]);
      await Promise.all([calls?.close(), files.disposeAsync()]);
    }),
  };
}

async function certificateFor(registries: URL[]): Promise<ServerCertificate | undefined> {
  const hosts = registries.filter((url) => url.protocol === 'https:').map((url) => hostOf(url).host);
  if (hosts.length === 0) return undefined;
  // The library is slow to load, and most installations have no registry.
  const { issueCertificate } = await import('./server-certificate.ts');
  return issueCertificate(uniq(hosts), 'Control gateway');
}

/** A long download through the proxy is a sign of life too. */
function watchTraffic(sockets: Set<Socket>, model: ModelAccess): NodeJS.Timeout {
  let before = 0;
  return setInterval(() => {
    const now = [...sockets].reduce((sum, socket) => sum + socket.bytesRead + socket.bytesWritten, 0);
    if (now !== before) model.onTraffic();
    before = now;
  }, TRAFFIC_CHECK_MS).unref();
}

/** A new name for a socket in `folder`. Where that is too long it goes through a link, and the folder still guards it. */
async function reserveSocketPath(folder: string, cleanups: AsyncDisposableStack): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const id = randomBytes(6).toString('hex');
  const direct = resolve(folder, `${id}.sock`);
  cleanups.defer(() => rm(direct, { force: true }));
  if (Buffer.byteLength(direct) <= MAX_SOCKET_PATH_BYTES) return direct;

  const link = `/tmp/control-gateway-${id}`;
  await symlink(resolve(folder), link);
  cleanups.defer(() => rm(link, { force: true }));
  return join(link, `${id}.sock`);
}

/** Writes, into a new folder in `parent`, the root certificates that a sandbox trusts: Control's and the gateway's. */
async function writeTrustFiles(parent: string, own: string | undefined): Promise<string> {
  const certificates = trustedCertificates(own ? [own] : []);
  const folder = await mkdtemp(resolve(parent, 'certificates-'));
  await writeFile(join(folder, ALL_CERTIFICATES), asBundle(certificates));
  await writeFile(join(folder, EXTRA_CERTIFICATES), asBundle(unknownToNode(certificates)));
  return folder;
}
