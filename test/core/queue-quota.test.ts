import { jest } from '@jest/globals';
import { Quota } from '../../src/adapters/github/quota.ts';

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
    jest.advanceTimersByTime(wait);
    expect(await waitOf(quota.admit('token', STATUS))).toBe(0);
  },
);

test("statuses take 60 writes a minute and 350 an hour, and leave the rest of GitHub's to deliveries", async () => {
  const quota = newQuota();
  const written = [];
  for (let minute = 0; minute < 60; minute++) {
    const waits = [];
    for (let tries = 0; tries < 70; tries++) waits.push(await waitOf(quota.admit('token', STATUS)));
    written.push(waits.filter((wait) => wait === 0).length);
    if (minute < 59) jest.advanceTimersByTime(60_000);
  }
  expect(written).toEqual([60, 60, 60, 60, 60, 50, ...Array(54).fill(0)]);
  expect(await waitOf(quota.admit('token', DELIVERY))).toBe(0);
  expect(await waitOf(quota.admit('token', { write: false, canWait: true }))).toBe(0);
});
