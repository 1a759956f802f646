import { pickBy, uniq } from 'es-toolkit';
import { checkModel } from '../../../adapters/gateway/check-model.ts';
import type { Failure } from '../../../adapters/gateway/faults.ts';
import { loadPrices, modelsOf } from '../../../adapters/prices.ts';
import type { Config } from '../../../config/control-schema.ts';
import { type Environment, Secrets } from '../../../config/secrets.ts';
import { remedyFor } from '../../../core/wording/model-faults.ts';
import { formatCount, formatDollars } from '../../../core/wording/text.ts';
import { type CheckResult, check, type Finding, fail, ok, warn } from './findings.ts';

const TIMEOUT_MS = 30_000;

interface TestCall {
  agent: string;
  endpoint: string;
  model: string;
  failure: Failure | undefined;
}

/** One tiny call for each agent. A failure is reported for the endpoint, or for that agent's model. */
export function checkModels(config: Config, env: Environment): Promise<Finding[]>[] {
  return uniq(Object.values(config.agents).map((agent) => agent.endpoint)).map((name) =>
    tryEndpoint(config, env, name),
  );
}

async function tryEndpoint(config: Config, env: Environment, name: string): Promise<Finding[]> {
  const { key_file, key_env } = config.endpoints[name] ?? {};
  const keySetting = `endpoints.${name}.key_env`;
  const giveKey = `Put a valid key in ${key_file ?? key_env ?? keySetting}.`;
  // Narrowed, so that another endpoint's missing key does not fail this one.
  const agents = pickBy(config.agents, (agent) => agent.endpoint === name) as Config['agents'];
  let calls: TestCall[] = [];

  const found = await check(`endpoint ${name}`, giveKey, async () => {
    const endpoint = new Secrets({ ...config, agents }, env).endpoints()[name];
    if (!endpoint) throw new Error(`There is no endpoint "${name}".`);
    calls = await Promise.all(
      Object.entries(agents).map(async ([agent, { model }]) => {
        return { agent, endpoint: name, model, failure: await checkModel(endpoint, model, { timeoutMs: TIMEOUT_MS }) };
      }),
    );
    // The host alone: the rest of a URL may hold a key.
    const { host } = new URL(endpoint.url);
    const [first] = calls;
    const fault = first?.failure?.fault;
    if (!fault || !calls.every(blamesEndpoint)) return ok(`${host} answers, and does not refuse the key`);
    const forKey = key_file || key_env ? giveKey : `Name a variable with the key in ${keySetting}.`;
    return fail(`${host}: ${fault.detail}`, fault.kind === 'auth' ? forKey : remedyFor(fault.kind, first));
  });
  if (found.status === 'fail') return [found];
  return [found, ...calls.map((call) => ({ name: `agent ${call.agent}`, ...resultOf(call) }))];
}

function blamesEndpoint({ failure }: TestCall): boolean {
  return failure?.fault !== undefined && failure.fault.kind !== 'model';
}

function resultOf(call: TestCall): CheckResult {
  const { agent, endpoint, model, failure } = call;
  if (!failure) return ok(`the model ${model} answers`);
  const detail = `the model ${model}: ${failure.detail}`;
  if (failure.fault) return fail(detail, remedyFor(failure.fault.kind, call));
  return warn(detail, `The endpoint refused the test call. Check agents.${agent}.model and endpoints.${endpoint}.api.`);
}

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
