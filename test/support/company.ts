import { once } from 'node:events';
import { connect } from 'node:net';
import { createServer, getCACertificates, setDefaultCACertificates } from 'node:tls';
import { RequestError, Server } from 'proxy-chain';
import { issueCertificate } from '../../adapters/gateway/server-certificate.ts';

export const PROXY_PASSWORD = 'pr0xy/p@ss:word';

/** A private authority's certificate for loopback and these names. */
export function companyCertificate(...names) {
  return issueCertificate(['127.0.0.1', 'localhost', ...names], 'Company');
}

/** Makes this process trust an authority, as `ca_file` does, until the result is closed. */
export function trust({ authority }) {
  const before = getCACertificates();
  setDefaultCACertificates([...before, authority]);
  return { close: () => setDefaultCACertificates(before) };
}

/** Sets variables of this process until the result is closed. */
export function withVariables(variables) {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  return {
    close() {
      for (const name of Object.keys(variables)) delete process.env[name];
      Object.assign(process.env, before);
    },
  };
}

/** A proxy that wants a login. It alone resolves the names under .test, to loopback, and it refuses all others. */
export async function startProxy() {
  const hosts = new Set();
  const server = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction({ hostname, username, password }) {
      if (username !== 'control' || password !== PROXY_PASSWORD) return { requestAuthentication: true };
      hosts.add(hostname);
      if (!hostname.endsWith('.test')) throw new RequestError('Not allowed', 403);
      const found = { address: '127.0.0.1', family: 4 };
      return { dnsLookup: (_name, { all }, done) => process.nextTick(done, null, all ? [found] : found.address, 4) };
    },
  });
  await server.listen();
  const host = `127.0.0.1:${server.port}`;
  const url = `http://control:${encodeURIComponent(PROXY_PASSWORD)}@${host}`;
  return { host, url, hosts, env: { HTTPS_PROXY: url, HTTP_PROXY: url }, close: () => server.close(true) };
}

/** Puts TLS in front of a loopback port. */
export async function startTlsFront(tls, port) {
  const sockets = new Set();
  const server = createServer(tls, (socket) => {
    const behind = connect(Number(port), '127.0.0.1');
    for (const each of [socket, behind]) sockets.add(each.on('error', () => {}));
    socket.pipe(behind).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: server.address().port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
