import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { chunk, omit } from 'es-toolkit';
import { readDocument, updateDocument } from '../../adapters/store/documents.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { anyDocument } from '../store/any-document.ts';
import { storeContract } from '../store/store-contract.ts';
import { companyCertificate, startProxy, startTlsFront, trust, withVariables } from '../support/company.ts';
import { freePort } from '../support/ports.ts';
import { startS3 } from '../support/s3.ts';

const ACCESS_DENIED = '<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>';

let s3: Awaited<ReturnType<typeof startS3>>;
const fronts = [];
beforeAll(async () => {
  s3 = await startS3();
});
afterAll(async () => {
  for (const front of fronts) front.close().closeAllConnections();
  await s3?.stop();
});

/** A new store behind a proxy. `loses` may hold back the reply to a request that the server has carried out, and `denies` make it a 403. */
async function behindProxy({ strips = [], loses = async (_request) => false, denies = (_request, _reply) => false }) {
  const front = createServer((incoming, outgoing) => {
    // A signature would cover the stripped headers, so the request goes on unsigned to the open bucket.
    const headers = omit(incoming.headers, ['authorization', ...strips]);
    const forwarded = request(s3.endpoint + incoming.url, { method: incoming.method, headers }, async (reply) => {
      if (await loses(incoming)) return text(reply).then(() => outgoing.destroy());
      if (denies(incoming, reply)) return text(reply).then(() => outgoing.writeHead(403).end(ACCESS_DENIED));
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    });
    incoming.pipe(forwarded);
  }).listen(0, '127.0.0.1');
  fronts.push(front);
  await once(front, 'listening');
  return { s3: { ...s3.location().s3, bucket: s3.openBucket, endpoint: `http://127.0.0.1:${front.address().port}` } };
}

describe('the contract', () => storeContract(() => s3.location()));

test('a folder of more than one page is listed and removed whole', async () => {
  const store = await openStore(s3.location());
  const keys = Array.from({ length: 1010 }, (_, i) => `logs/${String(i).padStart(4, '0')}`);
  for (const batch of chunk(keys, 25)) await Promise.all(batch.map((key) => store.write(key, 'x')));
  expect((await store.list('logs')).map(({ key }) => key)).toEqual(keys);
  await store.remove('logs');
  expect(await store.list('logs')).toEqual([]);
});

test.each(['if-match', 'if-none-match'])('a server that ignores %s is refused', async (header) => {
  await expect(openStore(await behindProxy({ strips: [header] }))).rejects.toMatchObject({
    name: 'SetupError',
    message: expect.stringContaining('does not enforce conditional writes'),
  });
});

test('an update whose reply is lost is applied once', async () => {
  let toLose = 0;
  const store = await openStore(await behindProxy({ loses: async ({ method }) => method === 'PUT' && toLose-- > 0 }));
  for (const expected of [1, 2]) {
    toLose = 1;
    await updateDocument(store, anyDocument('count'), (count = 0) => count + 1);
    expect([await readDocument(store, anyDocument('count')), toLose]).toEqual([expected, -1]);
  }
});

test.each([
  [3, 'fulfilled'],
  [70, 'rejected'],
])('an update whose reply is lost while %i others land is applied once, and %s', async (others, status) => {
  let meddle = false;
  const location = await behindProxy({
    async loses({ method }) {
      if (method !== 'PUT' || !meddle) return false;
      meddle = false;
      for (let i = 0; i < others; i++) await updateDocument(store, anyDocument('count'), (count) => count + 10);
      return true;
    },
  });
  const store = await openStore(location);
  meddle = true;
  expect(
    await Promise.allSettled([updateDocument(store, anyDocument('count'), (count = 0) => count + 1)]),
  ).toMatchObject([{ status }]);
  expect(await readDocument(store, anyDocument('count'))).toBe(1 + 10 * others);
});

test('an upload whose connection breaks is sent again', async () => {
  let toLose = 0;
  const store = await openStore(await behindProxy({ loses: async ({ method }) => method === 'PUT' && toLose-- > 0 }));
  const dir = await mkdtemp(join(tmpdir(), 'upload-'));
  await writeFile(join(dir, 'file'), 'whole');
  toLose = 2;
  await store.upload('file', join(dir, 'file')).finally(() => rm(dir, { recursive: true }));
  expect([await store.read('file'), toLose]).toEqual(['whole', -1]);
});

test('a 403 is a missing key when a listing lacks it, and an error when not', async () => {
  const denies = ({ method, url }, { statusCode }) =>
    method === 'GET' && (statusCode === 404 || url.includes('/forbidden?'));
  const store = await openStore(await behindProxy({ denies }));
  for (const key of ['note-2', 'forbidden']) await store.write(key, 'x');
  expect([await store.read('note'), await store.readDocument('note')]).toEqual([undefined, undefined]);
  await expect(store.read('forbidden')).rejects.toMatchObject({ name: 'AccessDenied' });
});

test('credentials that may not list are told which permission they lack', async () => {
  await expect(openStore(await behindProxy({ denies: ({ url }) => url.includes('list-type') }))).rejects.toMatchObject({
    name: 'SetupError',
    message: expect.stringContaining('s3:ListBucket'),
  });
});

test.each([
  [undefined, 'eu-west-1', 'eu-west-1'],
  ['ap-south-1', 'eu-west-1', 'ap-south-1'],
  [undefined, '', 'us-east-1'],
])('with region %s and AWS_REGION "%s", requests are signed for %s', async (region, variable, expected) => {
  const regions = new Set();
  const location = await behindProxy({
    loses: async ({ headers }) => !regions.add(headers.authorization.split('/')[2]),
  });
  const variables = withVariables({ AWS_REGION: variable, AWS_DEFAULT_REGION: '' });
  await openStore({ s3: { ...location.s3, region } }).finally(() => variables.close());
  expect([...regions]).toEqual([expected]);
});

test('a wrong secret or a server that is down names the setting', async () => {
  const wrongSecret = { credentials: { ...s3.credentials, secretAccessKey: 'wrong' } };
  for (const mistake of [wrongSecret, { endpoint: `http://127.0.0.1:${await freePort()}` }]) {
    await expect(openStore({ s3: { ...s3.location().s3, ...mistake } })).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringMatching(/Cannot open the store at s3:\/\/control\/.*store\.s3/),
    });
  }
});

test.each(['http', 'https'])("a bucket is reached over %s through the operator's proxy", async (scheme) => {
  const [proxy, tls, location] = [await startProxy(), await companyCertificate('s3.test'), s3.location()];
  const plain = new URL(s3.endpoint).port;
  const front = await startTlsFront(tls, plain);
  const opened = [proxy, front, trust(tls), withVariables({ [`${scheme}_proxy`]: proxy.url, no_proxy: 'other.test' })];
  try {
    const endpoint = `${scheme}://s3.test:${scheme === 'https' ? front.port : plain}`;
    await (await openStore({ s3: { ...location.s3, endpoint } })).write('note', 'through the proxy');
    expect(await (await openStore(location)).read('note')).toBe('through the proxy');
  } finally {
    await Promise.all(opened.map((each) => each.close()));
  }
});
