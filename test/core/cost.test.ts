import { controlSchema } from '../../config/control-schema.ts';
import { passesAtMidnight } from '../../core/budget.ts';
import { budgetHold, costOf, describeCost, priceOldAttempts } from '../../core/record/spend.ts';

const settings = controlSchema.parse({ repos: ['acme/shop'] });
const { budget } = settings;
const PRICE = { input: 2, cached_input: 0.2, cache_write: 2.5, output: 10 };
const spent = (...attempts) => ({ spend: [{ session: 1, agent: 'codex', attempts: { ...attempts } }] });

test.each([
  [{ tokens: 1_001_000, cached: 900_000, output: 1000 }, 0.44],
  [{ tokens: 1_000_000 }, 10],
])('%j, stored without its cost, is priced once and on the safe side', (attempt, usd) => {
  const record = spent(attempt, { tokens: 5, usd: 1 });
  expect(costOf(record)).toBeNull();
  priceOldAttempts(record, settings, (_, model) => (model === 'gpt-5.5' ? PRICE : undefined));
  priceOldAttempts(record, settings, () => ({ input: 0, output: 0 }));
  expect(costOf(record)).toBe(1 + usd);
});

test('an Issue that used a model without a price has no cost, and the rest still counts', () => {
  const record = spent({ tokens: 10, usd: 25, unpriced: 5 });
  expect(costOf(record)).toBeNull();
  expect(describeCost(record, budget)).toBe('$25.00 of $25.00, not counting models that have no price');
  expect(budgetHold(record, 2, budget).reason).toBe(
    'Stopped at the money budget: $25.00 of $25.00 used (budget.usd_per_issue).',
  );
  expect(budgetHold(spent({ tokens: 10, usd: 24.99 }), 2, budget)).toBeUndefined();
  expect(budgetHold(spent({ tokens: 2e7, usd: 0, unpriced: 2e7 }), 2, budget).reason).toContain('token budget');
});

test('a request that no day could pay for stops its Issue, and does not pause the others', () => {
  expect(passesAtMidnight({ limit: 'usd_per_day', refusedUsd: 3 }, budget)).toBe(true);
  expect(passesAtMidnight({ limit: 'usd_per_day', refusedUsd: 250 }, budget)).toBe(false);
  expect(passesAtMidnight({ limit: 'usd_per_issue' }, budget)).toBe(false);
});
