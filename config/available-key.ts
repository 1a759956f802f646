import { AGENTS, type AgentKind, kindsSpeaking } from '../core/agent-kinds.ts';
import { SetupError } from '../core/errors.ts';
import { DEFAULT_MODELS, type ModelApi } from '../core/model.ts';
import type { Config } from './control-schema.ts';
import type { Environment } from './secrets.ts';

const ANTHROPIC = {
  url: 'https://api.anthropic.com',
  api: 'anthropic-messages',
  key_env: 'ANTHROPIC_API_KEY',
} as const;

/** The defaults for a user with no configuration, whose only key may be Anthropic's. */
export function withAvailableKey(
  defaults: Config,
  flags: { agent?: string; api?: ModelApi; endpointUrl?: string; keyEnv?: string },
  env: Environment,
): Config {
  const isOnlyKey = !env.OPENAI_API_KEY?.trim() && !!env.ANTHROPIC_API_KEY?.trim();
  const speakers = kindsSpeaking(ANTHROPIC.api);
  const needsAnthropic = speakers.some((kind) => kind === flags.agent && AGENTS[kind].apis.length === 1);
  // A key is never sent to another URL on a guess.
  const isGuessed = isOnlyKey && !flags.endpointUrl && !flags.keyEnv;
  const api = flags.api ?? (needsAnthropic || isGuessed ? ANTHROPIC.api : 'openai-responses');
  if (api === 'openai-responses') return defaults;
  const [kind] = kindsSpeaking(api);
  if (api !== ANTHROPIC.api) return { ...defaults, default_agent: kind };
  const agents = speakers.map((each) => [
    each,
    { kind: each, model: DEFAULT_MODELS.anthropic, endpoint: 'anthropic', extensions: [] },
  ]);
  return {
    ...defaults,
    default_agent: kind,
    agents: { ...defaults.agents, ...Object.fromEntries(agents) },
    endpoints: { ...defaults.endpoints, anthropic: ANTHROPIC },
  };
}

/** Refuses an `--agent` that does not speak the `--api`. */
export function checkAgentSpeaks(kind: AgentKind, api: ModelApi): void {
  const { title, apis } = AGENTS[kind];
  if (apis.includes(api)) return;
  throw new SetupError(`${title} speaks only ${apis.join(' and ')}. For ${api}, add --agent ${kindsSpeaking(api)[0]}.`);
}
