import { passesAtMidnight } from '../../core/budget.ts';
import { budgetBlocker, costOf, describeCost } from '../../core/issue/spend.ts';
import { activeRecord, Issue, SETTINGS } from './issue-fixture.ts';

const { budget } = SETTINGS;
const PRICE = { input: 2, cached_input: 0.2, cache_write: 2.5, output: 10 };
const spent = (...attempts) => ({
  ...activeRecord(),
  spend: [{ session: 1, agent: 'codex', attempts: { ...attempts } }],
});

test.each([
  [{ tokens: 1_001_000, cached: 900_000, output: 1000 }, 0.44],
  [{ tokens: 1_000_000 }, 10],
])('%j, stored without its cost, is priced once and on the safe side', (attempt, usd) => {
  const issue = new Issue(spent(attempt, { tokens: 5, usd: 1 }));
  issue.apply('priced', { prices: {} });
  expect(costOf(issue.record)).toBeNull();
  issue.apply('priced', { prices: { 1: PRICE } });
  issue.apply('priced', { prices: { 1: { input: 0, output: 0 } } });
  expect(costOf(issue.record)).toBe(1 + usd);
});

test('an Issue that used a model without a price has no cost, and the rest still counts', () => {
  const record = spent({ tokens: 10, usd: 25, unpriced: 5 });
  expect(costOf(record)).toBeNull();
  expect(describeCost(record, budget)).toBe('$25.00 of $25.00, not counting models that have no price');
  expect(budgetBlocker(record, 2, SETTINGS).reason).toBe(
    'Stopped at the money budget: $25.00 of $25.00 used (budget.usd_per_issue).',
  );
  expect(budgetBlocker(spent({ tokens: 10, usd: 24.99 }), 2, SETTINGS)).toBeUndefined();
  expect(budgetBlocker(spent({ tokens: 2e7, usd: 0, unpriced: 2e7 }), 2, SETTINGS).reason).toContain('token budget');
});

test('a request that no day could pay for stops its Issue, and does not pause the others', () => {
  expect(passesAtMidnight({ limit: 'usd_per_day', refusedUsd: 3 }, budget)).toBe(true);
  expect(passesAtMidnight({ limit: 'usd_per_day', refusedUsd: 250 }, budget)).toBe(false);
  expect(passesAtMidnight({ limit: 'usd_per_issue' }, budget)).toBe(false);
});
