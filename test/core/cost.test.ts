import { Usage } from '../../src/adapters/gateway/usage.ts';
import { costOf } from '../../src/core/cost.ts';

const prices = { large: { input: 2, cached_input: 0.2, output: 10 } };
const spent = (model, attempt) => ({ spend: [{ session: 1, agent: 'codex', model, attempts: { 1: attempt } }] });

test.each([
  [
    'OpenAI responses',
    { input_tokens: 1_000_000, input_tokens_details: { cached_tokens: 900_000 }, output_tokens: 1000 },
  ],
  [
    'OpenAI chat',
    { prompt_tokens: 1_000_000, prompt_tokens_details: { cached_tokens: 900_000 }, completion_tokens: 1000 },
  ],
  ['Anthropic', { input_tokens: 100_000, cache_read_input_tokens: 900_000, output_tokens: 1000 }],
])('cached input and output have their own prices: %s', (_api, reported) => {
  const usage = new Usage(5);
  usage.readWholeReply({ usage: reported });
  expect(costOf(spent('large', { tokens: usage.tokens, ...usage.parts }), prices)).toBe(0.39);
});

test('there is no cost where a model has no price', () => {
  expect(costOf(spent('constructor', { tokens: 5 }), prices)).toBeNull();
  expect(costOf({ spend: [] }, {})).toBeNull();
});
