import { once } from 'node:events';
import { mkdtemp, readFile, readlink, rm } from 'node:fs/promises';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';
import { createOwnerLookup } from '../../adapters/temporal/relay/socket-owner.mjs';
import { controlSchema } from '../../config/control-schema.ts';
import { readOnlyToken } from '../../operator/api/access.ts';
import { startTemporalUi } from '../../worker/embedded-temporal.ts';
import { eventually } from '../support/eventually.ts';
import { asRoot, asUser, NOBODY, statusOf, temporalAnswers } from '../support/other-user.ts';
import { freePort } from '../support/ports.ts';

const TOKEN = 'planted token+/=';
const READ = readOnlyToken(TOKEN);
const LIST = '/api/v1/namespaces/default/workflows';
const PAGE = { accept: 'text/html' };
const bearer = (token) => ({ authorization: `Bearer ${token}` });

let dir;
let config;
let temporal;
let ui;
let client;

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'temporal-access-'));
  const ports = { port: await freePort(), ui_port: await freePort() };
  config = controlSchema.parse({ repos: ['a/b'], temporal: { ...ports, ui_url: 'https://temporal.example.com' } });
  // Longer than a socket's path may be.
  temporal = await startEmbeddedTemporal({ dataDir: join(dir, 'deep'.repeat(30)), port: ports.port });
  ui = await startTemporalUi(config, temporal, TOKEN);
  client = await connectTemporal({ address: temporal.address, namespace: 'default' });
  await client.workflow.start('any', { workflowId: 'issue-1-2', taskQueue: 'q' });
});
afterAll(async () => {
  await client?.connection.close();
  await ui?.[Symbol.asyncDispose]();
  await temporal?.stop();
  await rm(dir, { recursive: true });
});

/** Unlike `fetch`, it sends any header and any path as they are. */
async function ask(path, headers = {}, { method = 'GET', body = undefined, port = config.temporal.ui_port } = {}) {
  const sent = request({ host: '127.0.0.1', port, path, method, headers, agent: false }).end(body);
  const [reply] = await once(sent, 'response');
  return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
}

const post = (path, headers, body = '{}') =>
  ask(path, { 'content-type': 'application/json', ...headers }, { method: 'POST', body });

async function cookieOf(token) {
  const { headers } = await ask(`/?${new URLSearchParams({ token })}`, PAGE);
  return { cookie: headers['set-cookie'][0].split(';')[0] };
}

async function signals() {
  const { events } = await client.workflow.getHandle('issue-1-2').fetchHistory();
  return events.flatMap((event) => event.workflowExecutionSignaledEventAttributes?.signalName ?? []);
}

describe('temporal.port', () => {
  asRoot('answers its own user and no other', async () => {
    expect(await asUser(0, temporalAnswers, temporal.address)).toBe(true);
    expect(await asUser(0, temporalAnswers, `[::ffff:127.0.0.1]:${config.temporal.port}`)).toBe(true);
    expect(await asUser(NOBODY, temporalAnswers, temporal.address)).toBe(false);
    expect(await asUser(NOBODY, temporalAnswers, `[::ffff:127.0.0.1]:${config.temporal.port}`)).toBe(false);
  });

  test("is the only way in: the server's own ports are on a network of its own", async () => {
    const proc = `/proc/${temporal.pid}`;
    expect(await readlink(`${proc}/ns/net`)).not.toBe(await readlink('/proc/self/ns/net'));
    expect((await readFile(`${proc}/net/tcp`, 'utf8')).match(/ 0A /g).length).toBeGreaterThan(4);
    expect((await readFile(`${proc}/net/dev`, 'utf8')).match(/\w+(?=: +[1-9])/g)).toEqual(['lo']);
  });

  test("gives nothing to the HTTP of a page in the user's own browser", async () => {
    await expect(ask(LIST, {}, { port: config.temporal.port })).rejects.toThrow();
  });

  test('a caller that has closed its socket is nobody, though Linux then lists it as root', async () => {
    const server = createServer({ allowHalfOpen: true }).listen(await freePort(), '127.0.0.1');
    const caller = connect((await once(server, 'listening')) && server.address().port, '127.0.0.1');
    const [[socket]] = await Promise.all([once(server, 'connection'), once(caller, 'connect')]);
    try {
      expect(await createOwnerLookup()(socket)).toBe(process.getuid());
      await once(caller.destroy(), 'close');
      await eventually(async () => expect(await createOwnerLookup()(socket)).toBeUndefined());
    } finally {
      socket.destroy();
      server.close();
    }
  });
});

describe('the web UI', () => {
  test.each([
    ['no token', {}, 401],
    ['a wrong token', bearer('wrong'), 401],
    ['a foreign Host', { host: 'rebound.example:8233' }, 403],
    ['a foreign Host and the token', { host: 'rebound.example:8233', ...bearer(TOKEN) }, 403],
    ['a foreign Origin', { origin: 'https://other.example', ...bearer(TOKEN) }, 403],
    ["another port's Origin", { origin: 'http://127.0.0.1:1', ...bearer(TOKEN) }, 403],
    ["another port's frame", { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe', ...bearer(TOKEN) }, 403],
  ])('with %s it neither lists nor signals', async (_name, headers, status) => {
    expect(await ask(LIST, headers)).toMatchObject({ status, body: expect.not.stringContaining('issue-1-2') });
    expect((await post(`${LIST}/issue-1-2/signal/refused`, headers)).status).toBe(status);
    expect(await signals()).not.toContain('refused');
  });

  test('the token lists and signals, also under the name in ui_url', async () => {
    const proxied = { host: 'temporal.example.com', origin: 'https://temporal.example.com', ...bearer(TOKEN) };
    await eventually(async () => expect((await ask(LIST, proxied)).body).toContain('issue-1-2'));
    expect((await post(`${LIST}/issue-1-2/signal/allowed`, bearer(TOKEN))).status).toBe(200);
    expect(await signals()).toContain('allowed');
  });

  test('the read-only token looks, and cannot act under any spelling of a path', async () => {
    const reader = bearer(READ);
    expect((await ask(`${LIST}/issue-1-2/history`, reader)).status).toBe(200);
    expect(JSON.parse((await ask('/api/v1/settings', reader)).body).DisableWriteActions).toBe(true);
    expect(JSON.parse((await ask('/api/v1/settings', bearer(TOKEN))).body).DisableWriteActions).toBe(false);
    expect((await post(`${LIST}/no-such-workflow/query/status`, reader)).status).toBe(404);
    const actions = ['signal/read', 'terminate', 'cancel', 'query/../signal/read', 'query/..%2Fsignal%2Fread'];
    for (const headers of [reader, await cookieOf(READ)]) {
      for (const action of [...actions, 'signal/read?/query/status'])
        expect((await post(`${LIST}/issue-1-2/${action}`, headers)).body).toContain('may only read');
      expect((await ask('/api/v1/namespaces/default/schedules/x', headers, { method: 'DELETE' })).status).toBe(403);
    }
    expect(await signals()).not.toContain('read');
  });

  test("a link's token becomes a cookie that is not the token, and leaves the address", async () => {
    const query = new URLSearchParams({ token: TOKEN, query: 'a b' });
    const { status, headers } = await ask(`//other.example/page?${query}`, PAGE);
    expect([status, headers.location]).toEqual([303, '/other.example/page?query=a+b']);
    expect(headers['set-cookie']).toEqual([expect.stringMatching(/=[\w-]{43}; Path=\/; HttpOnly; SameSite=Lax$/)]);
    expect((await ask(LIST, await cookieOf(TOKEN))).status).toBe(200);
    const wrong = await ask('/?token=wrong', PAGE);
    expect([wrong.status, wrong.headers['set-cookie']]).toEqual([401, undefined]);
    expect(wrong.body).toContain('The token is wrong.');
  });

  asRoot('another user needs the token, and cannot use a cookie that a browser sent to their port', async () => {
    const url = `http://127.0.0.1:${config.temporal.ui_port}${LIST}`;
    const headers = await cookieOf(TOKEN);
    expect(await asUser(0, statusOf, url, { headers })).toBe(200);
    expect(await asUser(NOBODY, statusOf, url, { headers })).toBe(401);
    expect(await asUser(NOBODY, statusOf, url, { headers: bearer(TOKEN) })).toBe(200);
  });

  test('a Control that shares the server takes the port over when the first one leaves', async () => {
    await expect(startTemporalUi(config, temporal, TOKEN)).rejects.toThrow(/is in use.*temporal.ui_port/);
    const second = await startTemporalUi(config, { ...temporal, shared: true }, TOKEN);
    await ui[Symbol.asyncDispose]();
    ui = second;
    await eventually(async () => expect((await ask(LIST, bearer(TOKEN))).status).toBe(200));
  });

  test('while the server is down, it says so', async () => {
    await temporal.stop();
    for (const token of [TOKEN, READ]) {
      const { status, body } = await ask('/api/v1/settings', bearer(token));
      expect([status, body]).toEqual([503, expect.stringContaining('does not answer')]);
    }
  });
});
