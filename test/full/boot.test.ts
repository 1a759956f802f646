import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { freePort } from '../support/ports.ts';
import { startS3 } from '../support/s3.ts';
import { useWorld } from '../world/world.ts';

let s3: Awaited<ReturnType<typeof startS3>>;
const world = useWorld(async () => {
  s3 = await startS3();
  const { accessKeyId, secretAccessKey } = s3.credentials;
  const env = { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey };
  return { start: false, env: { ...env, AWS_EC2_METADATA_DISABLED: 'true' } };
});
const servers = [];
afterAll(async () => {
  for (const server of servers) server.close();
  await s3?.stop();
});

const listen = (port, onSocket) =>
  once(servers[servers.push(createServer(onSocket).listen(port, '127.0.0.1')) - 1], 'listening');
const forward = (port, address) =>
  listen(port, (socket) => pipeline(socket, connect(address.split(':').at(-1), '127.0.0.1'), socket, () => {}));
const logs = (text) => world.eventually(() => expect(world.log.join('\n')).toContain(text));

function spawn(role, { bucket = s3.bucket, endpoint = s3.endpoint, ...temporal }) {
  delete world.config.store.path;
  world.log.length = 0;
  return world.spawn(role, { temporal, store: { s3: { bucket, endpoint } } });
}

test('a worker that boots first waits for its bucket and its Temporal, and says so', async () => {
  const [storePort, temporalPort] = [await freePort(), await freePort()];
  const worker = await spawn('worker', {
    endpoint: `http://127.0.0.1:${storePort}`,
    address: `127.0.0.1:${temporalPort}`,
  });
  await logs('Waiting for the store. Cannot open the store at s3://control/');
  await forward(storePort, s3.endpoint);
  await logs(`Waiting for Temporal. Cannot reach Temporal at 127.0.0.1:${temporalPort}`);
  await forward(temporalPort, world.config.temporal.address);
  await worker.ready;
  expect(await worker.stop()).toBe(0);
});

test('a signal ends the wait, also for a server that is silent', async () => {
  const [port, asked] = [await freePort(), Promise.withResolvers()];
  await listen(port, (socket) => asked.resolve(socket.resume().on('error', () => {})));
  const serve = await spawn('serve', { endpoint: `http://127.0.0.1:${port}` });
  await asked.promise;
  expect(await serve.stop()).toBe(0);
});

test.each([
  [{ bucket: 'Not_A_Bucket' }, 'Check store.s3'],
  [{ namespace: 'absent' }, 'has no namespace "absent"'],
  [{ tls: true }, 'Cannot reach Temporal'],
])('the mistake %j is an error', async (mistake, message) => {
  expect(await (await spawn('serve', mistake)).exited).toBe(2);
  await logs(message);
});
