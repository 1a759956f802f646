import { jest } from '@jest/globals';
import { Quota } from '../../adapters/github/quota.ts';

const HOUR_MS = 3_600_000;
const [STATUS, DELIVERY] = [true, false].map((canWait) => ({ write: true, canWait }));

const newQuota = () => new Quota({ readDocument: async () => undefined }, () => {});
const waitOf = (admission) =>
  admission.then(
    () => 0,
    ({ waitMs }) => waitMs,
  );

beforeEach(() => jest.useFakeTimers({ now: 100 * HOUR_MS }));
afterEach(() => jest.useRealTimers());

test.each([
  [1000, 'core', 0],
  [999, 'core', HOUR_MS],
  [999, 'graphql', 0],
])(
  'with %d of 5,000 %s requests left, a status waits %d ms and a delivery not at all',
  async (left, resource, wait) => {
    const quota = newQuota();
    const figures = { limit: 5000, remaining: left, reset: (Date.now() + HOUR_MS) / 1000, resource };
    quota.noteReply(
      'token',
      Object.fromEntries(Object.entries(figures).map(([key, n]) => [`x-ratelimit-${key}`, `${n}`])),
    );
    expect(await waitOf(quota.admit('token', STATUS))).toBe(wait);
    expect(await waitOf(quota.admit('token', DELIVERY))).toBe(0);
    expect(await waitOf(quota.admit('another installation', STATUS))).toBe(0);
    jest.advanceTimersByTime(Math.max(wait, 1000));
    expect(await waitOf(quota.admit('token', STATUS))).toBe(0);
  },
);

test("statuses come a second apart and 350 an hour, and leave the rest of GitHub's to deliveries", async () => {
  const quota = newQuota();
  const start = Date.now();
  const seconds = [];
  for (let tries = 0; tries < 400; tries++) {
    const waiting = waitOf(quota.admit('token', STATUS));
    await jest.runAllTimersAsync();
    if ((await waiting) === 0) seconds.push((Date.now() - start) / 1000);
  }
  expect(seconds).toEqual([...Array(350).keys()]);
  expect(await waitOf(quota.admit('token', DELIVERY))).toBe(0);
  expect(await waitOf(quota.admit('token', { write: false, canWait: true }))).toBe(0);
});

test("statuses that find the minute's writes used are sent back one after another", async () => {
  const quota = newQuota();
  for (let count = 0; count < 60; count++) await quota.admit('token', DELIVERY);
  const waits = await Promise.all([1, 2, 3].map(() => waitOf(quota.admit('token', STATUS))));
  expect(waits).toEqual([60_000, 61_000, 62_000]);
});

test('a limit holds at once where it was met, and within half a second on another host', async () => {
  const documents = new Map();
  const store = {
    readDocument: async (key) => documents.get(key),
    swapDocument: async (key, _version, text) => Boolean(documents.set(key, { text })),
  };
  const [here, there] = [new Quota(store, () => {}), new Quota(store, () => {})];
  for (const quota of [here, there]) await quota.admit('token', DELIVERY);

  await here.noteLimit('token', { 'retry-after': '600' });

  expect(await waitOf(here.admit('token', DELIVERY))).toBe(600_000);
  jest.advanceTimersByTime(500);
  expect(await waitOf(there.admit('token', DELIVERY))).toBe(599_500);
});
