// A front like Temporal Cloud's: TLS, an API key or a client certificate, and no operator service.

import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { connect, createSecureServer } from 'node:http2';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { connectWorker } from '../../adapters/temporal/connect-worker.ts';
import { PERMISSION_DENIED, UNAUTHENTICATED } from '../../adapters/temporal/grpc-status.ts';
import { registerSearchAttributes } from '../../adapters/temporal/namespace.ts';
import { startProxy, withVariables } from '../support/company.ts';
import { newNamespace } from '../support/namespace.ts';

const API_KEY = 'the-api-key';
const serverName = 'temporal.test';
const setupError = (message) => ({ name: 'SetupError', message: expect.stringMatching(message) });
const cleanUps = [];
let direct: { address: string; namespace: string };
let target: { address: string; namespace: string };
let pem: Record<string, Buffer>;

async function makeCertificates() {
  const cwd = await mkdtemp(join(tmpdir(), 'tls-'));
  cleanUps.push(() => rm(cwd, { recursive: true }));
  const make = (name, ...more) => {
    const key = ['-newkey', 'rsa:2048', '-nodes', '-keyout', `${name}.key`];
    return execa('openssl', ['req', '-x509', ...key, '-subj', `/CN=${name}`, '-out', `${name}.crt`, ...more], { cwd });
  };
  const leaf = ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
  await make('ca');
  for (const name of ['server', 'client']) await make(name, ...leaf, '-addext', `subjectAltName=DNS:${serverName}`);
  const files = ['ca.crt', 'server.crt', 'server.key', 'client.crt', 'client.key'];
  return Object.fromEntries(await Promise.all(files.map(async (file) => [file, await readFile(join(cwd, file))])));
}

function refusal(stream, headers) {
  if (!stream.session.socket.authorized && headers.authorization !== `Bearer ${API_KEY}`) return UNAUTHENTICATED;
  return headers[':path'].includes('OperatorService') ? PERMISSION_DENIED : undefined;
}

beforeAll(async () => {
  [direct, pem] = await Promise.all([newNamespace(), makeCertificates()]);
  const temporal = connect(`http://${direct.address}`);
  const tls = { ca: pem['ca.crt'], cert: pem['server.crt'], key: pem['server.key'] };
  const front = createSecureServer({ ...tls, requestCert: true, rejectUnauthorized: false });
  front.on('session', (session) => cleanUps.push(() => session.destroy()));
  front.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const status = refusal(stream, headers);
    if (status)
      return stream.respond({ 'content-type': 'application/grpc', 'grpc-status': status }, { endStream: true });
    const call = stream.pipe(temporal.request({ ...headers, ':scheme': 'http' }));
    let trailers = {};
    call.on('trailers', (received) => {
      trailers = received;
    });
    call.on('response', (reply) => {
      if (reply['grpc-status']) return stream.respond(reply, { endStream: true });
      stream.respond(reply, { waitForTrailers: true });
      call.pipe(stream).on('wantTrailers', () => stream.sendTrailers(trailers));
    });
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  cleanUps.push(
    () => temporal.destroy(),
    () => front.close(),
  );
  target = { address: `127.0.0.1:${front.address().port}`, namespace: direct.namespace };
});
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

const trusting = () => ({ ca: pem['ca.crt'], serverName });

test.each([
  ['an API key', () => ({ apiKey: API_KEY, tls: trusting() })],
  ['a client certificate', () => ({ tls: { ...trusting(), cert: pem['client.crt'], key: pem['client.key'] } })],
])('the client and the worker get in with %s', async (_, credentials) => {
  const client = await connectTemporal({ ...target, ...credentials() });
  const worker = await connectWorker({ ...target, ...credentials() });
  for (const connection of [client.connection, worker]) {
    const { namespaceInfo } = await connection.workflowService.describeNamespace({ namespace: target.namespace });
    expect(namespaceInfo.name).toBe(target.namespace);
    await connection.close();
  }
});

test.each([
  ['with TLS', () => ({ ...target, apiKey: API_KEY, tls: { ca: pem['ca.crt'] } })],
  ['without', () => direct],
])('both reach a name that only the proxy resolves, %s', async (_, settings) => {
  const proxy = await startProxy();
  cleanUps.push(proxy.close);
  const variables = withVariables({ https_proxy: proxy.url, no_proxy: 'other.test' });
  const outside = { ...settings(), address: settings().address.replace('127.0.0.1', serverName) };
  try {
    for (const connection of [(await connectTemporal(outside)).connection, await connectWorker(outside)]) {
      const { namespaceInfo } = await connection.workflowService.describeNamespace({ namespace: target.namespace });
      expect(namespaceInfo.name).toBe(target.namespace);
      await connection.close();
    }
    process.env.https_proxy = `http://${proxy.host}`;
    await expect(connectTemporal(outside)).rejects.toMatchObject(setupError(`through the proxy ${proxy.host}`));
  } finally {
    variables.close();
  }
});

test('both trust ca_file', async () => {
  const cwd = await mkdtemp(join(tmpdir(), 'tls-'));
  cleanUps.push(() => rm(cwd, { recursive: true }));
  await writeFile(join(cwd, 'ca.crt'), pem['ca.crt']);
  const adapters = new URL('../../adapters', import.meta.url);
  const script = `
    (await import('${adapters}/network/configure.ts')).configureNetwork('ca.crt');
    const { connectWorker } = await import('${adapters}/temporal/connect-worker.ts');
    await (await connectWorker(${JSON.stringify({ ...target, apiKey: API_KEY, tls: { serverName } })})).close();
    process.exit();`;
  const options = { cwd, env: { XDG_CACHE_HOME: cwd }, reject: false };
  expect(await execa(process.execPath, ['--input-type=module', '-e', script], options)).toMatchObject({
    exitCode: 0,
    stderr: '',
  });
});

test.each([
  ['a wrong key', () => ({ apiKey: 'wrong', tls: trusting() }), /refused access/],
  ['an unknown authority', () => ({ apiKey: API_KEY, tls: { serverName } }), /Cannot reach.*certificate/],
  [
    'another name',
    () => ({ apiKey: API_KEY, tls: { ...trusting(), serverName: 'other.test' } }),
    /Cannot reach.*altnames/,
  ],
  ['a key and a server without TLS', () => ({ apiKey: API_KEY, address: direct.address }), /Cannot reach/],
])('%s is reported', async (_, settings, message) => {
  await expect(connectTemporal({ ...target, ...settings() })).rejects.toMatchObject(setupError(message));
});

test('without the operator service, the command in the error is all that is needed', async () => {
  const client = await connectTemporal({ ...target, apiKey: API_KEY, tls: trusting() });
  cleanUps.push(() => client.connection.close());
  const error = await registerSearchAttributes(client).catch((thrown) => thrown);
  expect(error).toMatchObject(setupError(/tcld namespace search-attributes add/));

  const args = error.message.match(/^ {2}temporal (.*)$/m)[1].split(' ');
  await execa('temporal', [...args, '--address', direct.address, '--disable-config-file', '--disable-config-env']);
  await expect(registerSearchAttributes(client)).resolves.toBeUndefined();
});
