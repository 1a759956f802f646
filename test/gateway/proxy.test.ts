import { once } from 'node:events';
import { request } from 'node:http';
import { eventually } from '../support/eventually.ts';
import { replyTo, useGateways } from './harness.ts';
import { recordingModel } from './upstream.ts';

const { open, upstream } = useGateways();
const hello = ({ body }, response) => response.end(`hello${body}`);

async function tunnel(send, target) {
  const [reply, socket] = await once(send({ method: 'CONNECT', path: target }), 'connect');
  return { status: reply.statusCode, socket };
}

test('an allowed host is reached by plain HTTP and by a tunnel, in any letter case', async () => {
  const server = await upstream(hello);
  const { gateway, send } = await open({ allowHosts: [`LocalHost:${server.port}`] });
  expect((await replyTo(send({ method: 'POST', path: `http://localhost:${server.port}/a` }, ' you'))).body).toBe(
    'hello you',
  );
  const { socket } = await tunnel(send, `LOCALHOST:${server.port}`);
  expect((await replyTo(request({ createConnection: () => socket }).end())).body).toBe('hello');
  expect(gateway.refusedHosts()).toEqual([]);
});

test('a host without a port allows 443 only, and a refused host is named once', async () => {
  const server = await upstream(hello);
  const { gateway, send } = await open({ allowHosts: ['127.0.0.1'] });
  expect(gateway.loopbackHosts).toEqual([{ host: '127.0.0.1', port: 443 }]);
  expect(await replyTo(send({ path: server.url }))).toMatchObject({
    status: 403,
    body: `${server.host} is not in sandbox.allow_hosts.\n`,
  });
  expect((await tunnel(send, server.host)).status).toBe(403);
  expect(gateway.refusedHosts()).toEqual([server.host]);
  expect(server.requests).toEqual([]);
});

describe.each(['127.0.0.1', 'localhost', '0.0.0.0'])('a listener forbidden as %s', (listener) => {
  test.each(['127.0.0.1', 'localhost', '127.1', '2130706433', '0.0.0.0', '[::ffff:127.0.0.1]'])(
    'is refused though allowed as %s',
    async (name) => {
      const server = await upstream(hello);
      const target = `${name}:${server.port}`;
      const { gateway, send } = await open({ allowHosts: [target], forbidden: [`${listener}:${server.port}`] });
      expect(await replyTo(send({ path: `http://${target}/` }))).toMatchObject({
        status: 403,
        body: expect.stringContaining('Temporal'),
      });
      expect((await tunnel(send, target)).status).toBe(403);
      expect(gateway.refusedHosts()).toHaveLength(1);
      expect(server.requests).toEqual([]);
    },
  );
});

test('the record of refused hosts is bounded, and holds no markup', async () => {
  const { gateway, send } = await open();
  for (let count = 0; count < 30; count++) await tunnel(send, `${'a'.repeat(300)}*(${count}).invalid:443`);
  expect(gateway.refusedHosts()).toHaveLength(20);
  for (const name of gateway.refusedHosts()) expect(name).toMatch(/^[\w?.:]{1,100}$/);
});

test('a tunnel counts as traffic, and ends when the gateway closes', async () => {
  const server = await upstream(() => {});
  const model = recordingModel(server);
  const { gateway, send } = await open({ allowHosts: [server.host], model });
  const { socket } = await tunnel(send, server.host);
  socket.resume().write('GET / HTTP/1.1\r\nHost: x\r\n\r\n');
  await eventually(() => expect(model.traffic * server.requests.length).toBeGreaterThan(0));
  await Promise.all([once(socket, 'close'), server.requests[0].closed, gateway.close()]);
});

test.each(['https://example.com', '*.example.com', 'example.com:99999', ''])(
  "'%s' in allow_hosts is a clear error",
  async (entry) => {
    await expect(open({ allowHosts: [entry] })).rejects.toThrow('is not a host');
  },
);
