import { range } from 'es-toolkit';
import { z } from 'zod';
import { DAY_MS, readDay } from '../../adapters/store/days.ts';
import { roundDollars } from '../../core/cost.ts';
import { countField } from './fields.ts';
import { operation } from './operation.ts';

export const spend = operation({
  name: 'spend',
  summary: 'show the tokens and the cost of each day, in UTC',
  scope: 'read',
  input: z.strictObject({ days: countField(90).default(14).describe('how many days, up to today') }),
  output: z.object({
    days: z.array(
      z.object({
        day: z.string(),
        tokens: z.number(),
        cost: z.number().nullable().describe('in US dollars, of the models that had a price'),
      }),
    ),
    usdPerDay: z.number().describe('the daily budget in US dollars'),
    tokensPerDay: z.number().nullable().describe('the daily budget in tokens'),
  }),
  example: '--days 30',
  async handle({ store, config }, input) {
    const days = range(1 - input.days, 1).map(async (offset) => {
      const at = Date.now() + offset * DAY_MS;
      const { tokens, cost } = await readDay(store, at);
      const isPriced = cost > 0 || tokens === 0;
      return { day: new Date(at).toISOString().slice(0, 10), tokens, cost: isPriced ? roundDollars(cost) : null };
    });
    const { usd_per_day, tokens_per_day = null } = config.budget;
    return { days: await Promise.all(days), usdPerDay: usd_per_day, tokensPerDay: tokens_per_day };
  },
});

export const about = operation({
  name: 'about',
  summary: 'show which repositories and agents this Control serves',
  scope: 'read',
  input: z.strictObject({}),
  output: z.object({
    repos: z.array(z.string()),
    agents: z.array(z.string()),
    defaultAgent: z.string(),
    workflowsUrl: z.string().nullable().describe("in Temporal's web UI; append /ID for one workflow"),
    workflowsTakeToken: z.boolean().describe('whether that address signs in with ?token= and the API token'),
  }),
  example: '--json',
  async handle({ config, temporalUiUrl }) {
    const namespace = encodeURIComponent(config.temporal.namespace);
    return {
      repos: config.repos,
      agents: Object.keys(config.agents),
      defaultAgent: config.default_agent,
      workflowsUrl: temporalUiUrl ? `${temporalUiUrl}/namespaces/${namespace}/workflows` : null,
      // What stands at ui_url may be another UI, or a proxy that logs addresses.
      workflowsTakeToken: !!temporalUiUrl && !config.temporal.ui_url,
    };
  },
});
