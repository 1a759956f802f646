// This folder is mounted alone inside the sandbox, so it imports only Node's modules and types.
import { connect, createServer } from 'node:net';

/** @import { Server, Socket } from 'node:net' */

const TO_LOOPBACK = /^([A-Z]+) (?:http:\/\/)?(localhost|127\.0\.0\.1|\[::1\]):(\d{1,5})(\/\S*)? (?=HTTP\/)/;

/**
 * Serves the gateway's socket on a port. A proxy request for a server on this very loopback goes to that server.
 * @param {string} socketPath
 * @returns {Server}
 */
export function createRelay(socketPath) {
  return createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const hangUp = () => void client.destroy();
    client.on('error', hangUp).once('end', hangUp);
    client.once('data', (/** @type {Buffer} */ first) => {
      client.pause().off('end', hangUp);
      const request = withoutKeepAlive(first.toString('latin1'));
      const toGateway = () => join(client, connect({ path: socketPath, allowHalfOpen: true }), request);
      const [line, method, host = '', port, path = '/'] = TO_LOOPBACK.exec(request) ?? [];
      if (!line || Number(port) > 65535) return toGateway();

      const local = connect({ host: host.replace(/[[\]]/g, ''), port: Number(port), allowHalfOpen: true });
      local.once('error', toGateway).once('connect', () => {
        local.off('error', toGateway);
        if (method === 'CONNECT') {
          client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
          return join(client, local);
        }
        join(client, local, `${method} ${path} ${request.slice(line.length)}`);
      });
    });
  });
}

/**
 * Stands in for an allowed server on the host's loopback, by a tunnel through the gateway.
 * @param {string} socketPath
 * @param {import('../sandbox.ts').HostPort} allowed
 * @returns {Server}
 */
export function createTunnel(socketPath, { host, port }) {
  const target = host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
  return createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const gateway = connect({ path: socketPath, allowHalfOpen: true });
    client.on('error', () => gateway.destroy());
    const hangUp = () => void client.destroy();
    gateway.on('error', hangUp).once('end', hangUp);
    gateway.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n\r\n`);
    gateway.once('data', (/** @type {Buffer} */ reply) => {
      gateway.off('end', hangUp);
      // A refusal is passed on whole: an HTTP client shows its reason.
      const accepted = reply.toString('latin1').startsWith('HTTP/1.1 200');
      client.write(accepted ? reply.subarray(reply.indexOf('\r\n\r\n') + 4) : reply);
      join(client, gateway);
    });
  });
}

/**
 * A connection is routed by its first request, so a proxy request, whose next may be for another host, ends it.
 * @param {string} request
 */
function withoutKeepAlive(request) {
  const end = request.indexOf('\r\n\r\n');
  if (end < 0 || !/^[A-Z]+ http:/.test(request) || /\r\nupgrade:/i.test(request.slice(0, end))) return request;
  return `${request.slice(0, end).replace(/\r\nconnection:.*/gi, '')}\r\nConnection: close${request.slice(end)}`;
}

/**
 * @param {Socket} client
 * @param {Socket} server
 * @param {string} [first]
 */
function join(client, server, first) {
  if (first) server.write(first, 'latin1');
  client.pipe(server).pipe(client);
  server.on('error', () => client.destroySoon());
  client.on('close', () => server.destroySoon());
  if (client.destroyed) server.destroy();
}
