import { uniq } from 'es-toolkit';
import { loadPrices, modelsOf } from '../../../adapters/prices.ts';
import type { Config } from '../../../config/control-schema.ts';
import { formatCount, formatDollars } from '../../../core/wording/text.ts';
import { check, type Finding, ok, warn } from './findings.ts';

/** Whether the money budgets cover every model that an agent may call. */
export function checkPrices(config: Config): Promise<Finding> {
  return check('prices', 'Install Control again.', async () => {
    const priceOf = await loadPrices(config);
    const ofAgents = Object.keys(config.agents).flatMap((agent) => [...modelsOf(config, agent, priceOf)]);
    const ofProfiles = Object.values(config.profiles).flatMap(({ agent = config.default_agent, model }) =>
      model ? [[model, priceOf(agent, model)] as const] : [],
    );
    const unpriced = uniq([...ofAgents, ...ofProfiles].flatMap(([model, price]) => (price ? [] : [model])));
    const { usd_per_issue, usd_per_day, tokens_per_issue, tokens_per_day } = config.budget;
    const money = `${formatDollars(usd_per_issue)} an Issue and ${formatDollars(usd_per_day)} a day`;
    if (unpriced.length === 0) return ok(`every model has a price; the budgets are ${money}`);
    const daily = tokens_per_day ? `${formatCount(tokens_per_day)} a day` : 'no limit a day';
    return warn(
      `No price is known for ${unpriced.join(', ')}, so only the token budgets apply: ${formatCount(tokens_per_issue)} tokens an Issue, and ${daily}`,
      `Give the price under "prices" in the configuration${tokens_per_day ? '' : ', or set budget.tokens_per_day'}.`,
    );
  });
}
