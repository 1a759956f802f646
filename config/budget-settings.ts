import { z } from 'zod';
import { count, section, timerDuration } from './fields.ts';

const dollars = z.number({ error: 'expected US dollars for a million tokens, such as 1.25' }).min(0);
export const price = section({
  input: dollars,
  cached_input: dollars.optional(),
  cache_write: dollars.optional(),
  cache_write_1h: dollars.optional(),
  output: dollars,
});
const usd = z.number({ error: 'expected US dollars as a plain number, such as 25' }).positive('must be more than 0');

export const budget = section({
  usd_per_issue: usd.default(25),
  usd_per_day: usd.default(250),
  tokens_per_issue: count.default(20_000_000),
  tokens_per_day: count.optional(),
  sessions_per_issue: count.default(40),
  session_time: timerDuration.prefault('1h'),
  command_time: timerDuration.prefault('30m'),
  repairs: z.int().min(0).default(3),
  failures_in_a_row: count.default(5),
}).prefault({});

/** The part of the budget that a profile may set otherwise. */
export const profileBudget = section({
  usd_per_issue: usd.optional(),
  tokens_per_issue: count.optional(),
  sessions_per_issue: count.optional(),
  session_time: timerDuration.optional(),
}).prefault({});
