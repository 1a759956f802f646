import { maxBy } from 'es-toolkit';
import type { Config } from '../config/control-schema.ts';
import type { Price, Rates } from '../core/cost.ts';
import { isByMaker, isServedAt, type ListedRates, type Listing, readCatalogue } from './agents/catalogue.ts';

type PriceSettings = Pick<Config, 'agents' | 'endpoints' | 'prices'>;

/** Undefined for a model that has no price. */
export type PriceOf = (agent: string, model: string) => Price | undefined;

/** The models that an agent may call, each with its price if it has one. */
export type PricedModels = ReadonlyMap<string, Price | undefined>;

const SNAPSHOT_DATE = /-\d{4}-?\d{2}-?\d{2}$/;

/** The operator's prices, and for other models those in pi-ai's table. */
export async function loadPrices({ agents, endpoints, prices }: PriceSettings): Promise<PriceOf> {
  const table = await readCatalogue();
  return (agent, model) => {
    if (Object.hasOwn(prices, model)) return prices[model];
    const url = endpoints[agents[agent]?.endpoint ?? '']?.url ?? '';
    const listing = findListing(table, model, url) ?? findListing(table, model.replace(SNAPSHOT_DATE, ''), url);
    return listing && priceIn(listing);
  };
}

export function modelsOf({ agents }: PriceSettings, agent: string, priceOf: PriceOf): PricedModels {
  const settings = agents[agent];
  const models = settings ? [settings.model, ...(settings.extra_models ?? [])] : [];
  return new Map(models.map((model) => [model, priceOf(agent, model)]));
}

/** The endpoint's own provider, else the model's maker, else the most expensive: a proxy could lead to any. */
function findListing(table: Listing[], model: string, url: string): Listing | undefined {
  const offers = table.filter(({ id }) => id === model);
  const host = URL.parse(url)?.host;
  const costliest = (listings: Listing[]): Listing | undefined =>
    maxBy(listings, ({ cost }) => cost.input + cost.output);
  const own = costliest(offers.filter((offer) => isServedAt(offer, host)));
  const makers = offers.find(isByMaker);
  // The listing of one who passes the maker's price on often lacks the cache rates and the tiers.
  const isPassedOn = own?.cost.input === makers?.cost.input && own?.cost.output === makers?.cost.output;
  return (isPassedOn ? makers : own) ?? makers ?? costliest(offers);
}

/** The table writes zero for what it does not know, such as the price of a router that picks a model. */
function priceIn({ cost }: Listing): Price | undefined {
  if (cost.input <= 0 && cost.output <= 0) return undefined;
  const tiers = (cost.tiers ?? []).map((tier) => ({ ...ratesIn(tier), above: tier.inputTokensAbove }));
  return { ...ratesIn(cost), tiers: tiers.toSorted((a, b) => a.above - b.above) };
}

function ratesIn({ input, output, cacheRead, cacheWrite }: ListedRates): Rates {
  // Only Anthropic sells an hour in the cache, at twice the input's rate.
  return {
    input,
    output,
    cached_input: cacheRead || input,
    cache_write: cacheWrite || input,
    cache_write_1h: 2 * input,
  };
}
