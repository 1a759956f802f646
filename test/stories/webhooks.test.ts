import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WorkflowNotFoundError } from '@temporalio/client';
import { startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';
import { freePort } from '../support/ports.ts';
import { SECRETS, SHOP, useWorld } from '../world/world.ts';

// Not in the world's folder, which is removed first, with the claim by which the server is stopped.
const dataDir = mkdtempSync(join(tmpdir(), 'control-temporal-'));
let temporal;
let port;
const startTemporal = async () => {
  temporal = await startEmbeddedTemporal({ dataDir, port, ui: false });
};
const world = useWorld(async () => {
  port = await freePort();
  await startTemporal();
  return { start: false, webhooks: false, config: { temporal: { address: temporal.address, namespace: 'default' } } };
});
beforeAll(() => world.start('serve'));
afterAll(async () => {
  await temporal.stop();
  rmSync(dataDir, { recursive: true });
});

const sign = (body, secret = SECRETS.GITHUB_WEBHOOK_SECRET) =>
  `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;

function labelled(number, change = {}) {
  const label = { name: 'Agent' };
  const repository = { id: 55, full_name: SHOP };
  return JSON.stringify({
    action: 'labeled',
    label,
    issue: { number, title: 'Ünïcode ✓', labels: [label] },
    repository,
    ...change,
  });
}

async function post(body, headers = {}) {
  const defaults = {
    'content-type': 'application/json',
    'x-github-event': 'issues',
    'x-hub-signature-256': sign(body),
  };
  const response = await fetch(world.webhookUrl, { method: 'POST', body, headers: { ...defaults, ...headers } });
  return { status: response.status, ...(await response.json()) };
}

const isStarted = (number) =>
  world.temporal.workflow
    .getHandle(`issue-55-${number}`)
    .describe()
    .then(
      () => true,
      (error) => (error instanceof WorkflowNotFoundError ? false : Promise.reject(error)),
    );

test('a signed webhook, as JSON or as a form, is in Temporal by the time it is answered', async () => {
  // A server that has only just started may miss the deadline, which gives 503.
  await world.eventually(async () => expect(await post(labelled(1))).toMatchObject({ status: 202 }));
  const form = new URLSearchParams({ payload: labelled(2) }).toString();
  expect(await post(form, { 'content-type': 'application/x-www-form-urlencoded' })).toMatchObject({ status: 202 });
  expect([await isStarted(1), await isStarted(2)]).toEqual([true, true]);
});

test.each([
  ['another secret', sign(labelled(3), 'another')],
  ['another body', sign(labelled(4))],
  ['nonsense', 'sha256=ü'],
  ['nothing', ''],
])('a webhook signed with %s gets 401', async (_what, signature) => {
  expect(await post(labelled(3), { 'x-hub-signature-256': signature })).toMatchObject({ status: 401 });
  expect(await isStarted(3)).toBe(false);
});

test('a signed body that is no such event gets 400 with the cause', async () => {
  expect(await post('{"action":')).toMatchObject({ status: 400, error: expect.stringContaining('JSON') });
  expect(await post(labelled('five'))).toMatchObject({ status: 400, error: expect.stringContaining('number') });
});

test('a ping, another repository and an Issue without the label are acknowledged and start nothing', async () => {
  expect(await post('{"zen":"Keep it simple."}', { 'x-github-event': 'ping' })).toMatchObject({ status: 200 });
  expect(await post(labelled(6, { repository: { id: 55, full_name: 'acme/other' } }))).toMatchObject({ status: 200 });
  expect(await post(labelled(6, { label: { name: 'bug' }, issue: { number: 6, labels: [] } }))).toMatchObject({
    status: 200,
  });
  expect(await isStarted(6)).toBe(false);
});

test('a body over 25 MB gets 413 before any of it is sent', async () => {
  const headers = { 'content-type': 'application/json', 'content-length': 26 * 2 ** 20 };
  const sending = request(world.webhookUrl, { method: 'POST', headers });
  sending.flushHeaders();
  const [response] = await once(sending, 'response');
  sending.destroy();
  expect(response.statusCode).toBe(413);
});

test('with Temporal down a webhook gets 503, and both listeners are not ready until it is back', async () => {
  const health = () =>
    Promise.all(
      Object.values(world.config.listen).flatMap((address) =>
        ['healthz', 'readyz'].map(async (path) => (await fetch(`http://${address}/${path}`)).status),
      ),
    );
  await world.eventually(async () => expect(await health()).toEqual([200, 200, 200, 200]));
  await temporal.stop();
  expect(await post(labelled(7))).toMatchObject({ status: 503 });
  expect(await health()).toEqual([200, 503, 200, 503]);

  await startTemporal();
  await world.eventually(async () => expect(await health()).toEqual([200, 200, 200, 200]));
  await world.eventually(async () => expect(await post(labelled(7))).toMatchObject({ status: 202 }));
  await world.eventually(async () => expect(await isStarted(7)).toBe(true));
});
