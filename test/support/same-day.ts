import { DAY_MS } from '../../adapters/store/days.ts';
import { eventually } from './eventually.ts';

const LONGEST_TEST_MS = 300_000;

/** Declares a test of a daily total, which starts afresh at midnight UTC. Just before then, it waits for the new day. */
export function testWithinOneDay(title, body) {
  const isEarlyEnough = () => expect(DAY_MS - (Date.now() % DAY_MS)).toBeGreaterThan(LONGEST_TEST_MS);
  test(title, () => eventually(isEarlyEnough, DAY_MS).then(body), 2 * LONGEST_TEST_MS);
}
