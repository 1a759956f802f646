import { pick, union } from 'es-toolkit';
import type { ModelApi } from '../../../core/model.ts';
import type { AgentSettings, TurnRequest } from '../agent.ts';
import { isByMaker, isServedAt, listingsOf } from '../catalogue.ts';
import { PLACEHOLDER_KEY } from '../launch.ts';

/** Anthropic's client adds the `/v1` itself. */
const APIS: Record<ModelApi, { api: string; path: string }> = {
  'openai-responses': { api: 'openai-responses', path: '/v1' },
  'openai-chat': { api: 'openai-completions', path: '/v1' },
  'anthropic-messages': { api: 'anthropic-messages', path: '' },
};

/** The gateway refuses a fallback to another model, and a conversation that the provider keeps. */
const NOT_THROUGH_GATEWAY = { allowedFallbackModels: undefined, supportsMessageThreads: false };

/** The gateway as a provider in `models.json`. A built-in one would give an unlisted model some other's settings. */
export async function providerFor({ sandbox, settings, images }: TurnRequest): Promise<object> {
  const { api, path } = APIS[settings.api];
  const ids = union([settings.model], settings.extra_models ?? []);
  // Pi would drop them for a model that it does not know. If that takes none, its endpoint says so.
  const input = images?.(false).length ? ['text', 'image'] : undefined;
  // Pi adapts to a provider whose host it finds anywhere in the URL. The `..` takes it out of the request again.
  const detour = settings.providerHost ? `/${settings.providerHost}/..` : '';
  return {
    api,
    baseUrl: `${sandbox.gatewayUrl}${detour}${path}`,
    apiKey: PLACEHOLDER_KEY,
    // Names the conversation, so that an endpoint with replicas can route it to its prompt cache.
    compat: { sendSessionAffinityHeaders: true },
    models: await Promise.all(ids.map(async (id) => ({ id, input, ...(await describeModel(id, api, settings)) }))),
  };
}

/** From the listing of the provider behind the gateway, else of the model's maker, else of anyone. */
async function describeModel(id: string, api: string, { providerHost, effort }: AgentSettings): Promise<object> {
  const listings = await listingsOf(id);
  const own = listings.find((each) => isServedAt(each, providerHost));
  const listing = own ?? listings.find(isByMaker) ?? listings[0];
  // On the chat API, the way to ask for reasoning differs from provider to provider.
  const fits = listing?.api === api && (listing === own || api !== 'openai-completions');
  // Pi asks for Claude's prompt cache there only under the provider name `openrouter`.
  const marksCache = api === 'openai-completions' && providerHost === 'openrouter.ai' && /^~?anthropic\//.test(id);
  return {
    reasoning: effort !== undefined,
    ...(listing && pick(listing, ['contextWindow', 'maxTokens', 'input'])),
    ...(listing && (fits || own) && pick(listing, ['reasoning', 'thinkingLevelMap', 'inputLimits'])),
    compat: {
      ...(fits && listing?.compat),
      ...(api === 'anthropic-messages' && NOT_THROUGH_GATEWAY),
      ...(marksCache && { cacheControlFormat: 'anthropic' }),
    },
  };
}
