// The embedded server's parent, and the only way into its network namespace. It is handed a listening socket and the
// socket tables from outside, where both stay. It is JavaScript, as Node strips no types in an installed package.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { createOwnerLookup, isUserOrRoot } from './socket-owner.mjs';

/** @import { Server, Socket } from 'node:net' */

/** @type {import('../server-process.ts').RelaySettings} */
const settings = JSON.parse(process.env.RELAY_SETTINGS ?? '');
process.title = 'control-temporal-relay';
process.umask(0o077);

const ownerOf = createOwnerLookup(() =>
  Promise.all(settings.tables.map((fd) => text(createReadStream('', { fd, start: 0, autoClose: false })))),
);

/**
 * @param {Socket} client
 * @param {number} port
 */
function forward(client, port) {
  const upstream = connect({ host: '127.0.0.1', port, noDelay: true });
  client.setNoDelay().pipe(upstream).pipe(client);
  for (const side of [client, upstream]) side.on('error', () => [client.destroy(), upstream.destroy()]);
}

/** @param {Socket} client */
async function admit(client) {
  client.on('error', () => client.destroy());
  if (isUserOrRoot(await ownerOf(client), settings.user) && !client.destroyed) forward(client, settings.grpcPort);
  else client.destroy();
}

const server = spawn('/bin/sh', settings.shellArguments, { env: settings.env, stdio: ['pipe', 'ignore', 'inherit'] });
server.on('exit', () => process.exit());
server.stdin.on('error', () => {});
// Without the word below, the shell exits instead of becoming the server.
process.once('disconnect', () => server.stdin.end());
process.once('message', async (_message, handle) => {
  const listener = /** @type {Server} */ (handle);
  listener.on('connection', admit).on('error', (error) => console.error(error.message));
  const { ui } = settings;
  if (ui) {
    rmSync(ui.socket, { force: true });
    await once(createServer((client) => forward(client, ui.port)).listen(ui.socket), 'listening');
  }
  server.stdin.write('go\n');
  if (process.connected) process.disconnect?.();
});
process.send?.({ relay: process.pid, server: server.pid });
