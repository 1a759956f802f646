import { z } from 'zod';
import { AGENT_KINDS, AGENTS, kindsSpeaking } from '../core/agent-kinds.ts';
import { DEFAULT_MODELS, EFFORTS, MODEL_APIS } from '../core/model.ts';
import { profileBudget } from './budget-settings.ts';
import { endpointHeaders } from './endpoint-headers.ts';
import { type Contradictions, envName, expectedKeyOf, httpUrl, name, named, oneOf, section, text } from './fields.ts';
import { homeFiles } from './home-files.ts';

const agent = section({
  kind: oneOf(AGENT_KINDS),
  model: text,
  extra_models: z.array(text, { error: 'expected a list of models, such as [gpt-6-luna]' }).optional(),
  effort: oneOf(EFFORTS).optional(),
  endpoint: name.default('openai'),
  extensions: z.array(text).default([]),
  plugins: z.array(text).optional(),
  skills: z.array(text).optional(),
  files: homeFiles.optional(),
});

const endpoint = section({
  url: httpUrl,
  api: oneOf(MODEL_APIS),
  key_env: envName.optional(),
  key_file: text.optional(),
  headers: endpointHeaders.optional(),
  provider_host: text
    .toLowerCase()
    .regex(/^[a-z\d-]+(\.[a-z\d-]+)+$/, "expected a host's name, such as openrouter.ai")
    .optional(),
  output_schema: z.boolean().optional(),
});

const profile = section({
  agent: name.optional(),
  model: text.optional(),
  effort: oneOf(EFFORTS).optional(),
  budget: profileBudget,
});

/** The keys of control.yaml that say which agents there are, and which models they call. */
export const agentSettings = {
  default_agent: name.optional(),
  agents: named(agent).prefault(
    Object.fromEntries(kindsSpeaking('openai-responses').map((kind) => [kind, { kind, model: DEFAULT_MODELS.openai }])),
  ),
  endpoints: named(endpoint).prefault({
    openai: { url: 'https://api.openai.com/v1', api: 'openai-responses', key_env: 'OPENAI_API_KEY' },
  }),
  profiles: named(profile).prefault({}),
};

type Settings = z.output<z.ZodObject<typeof agentSettings>> & { sandbox: { driver: string } };

export function* agentContradictions(config: Settings): Contradictions {
  const { agents, endpoints, default_agent: chosen } = config;
  if (Object.keys(agents).length === 0) yield ['agents', 'name at least one agent'];
  if (chosen && !Object.hasOwn(agents, chosen)) yield ['default_agent', expectedKeyOf(agents)];
  for (const [id, agent] of Object.entries(agents)) {
    const { title, apis, takes } = AGENTS[agent.kind];
    const api = Object.hasOwn(endpoints, agent.endpoint) && endpoints[agent.endpoint]?.api;
    if (!api) yield [`agents/${id}/endpoint`, expectedKeyOf(endpoints)];
    else if (!apis.includes(api)) {
      yield [`agents/${id}/endpoint`, `${title} needs an endpoint whose api is ${apis.join(' or ')}`];
    }
    if (/\[1m\]$/i.test(agent.model))
      yield [`agents/${id}/model`, 'leave out [1m]: name the model as the endpoint does'];
    for (const key of ['extensions', 'plugins'] as const) {
      if (!agent[key]?.length || takes.includes(key)) continue;
      const takers = Object.values(AGENTS).filter((each) => each.takes.includes(key));
      yield [`agents/${id}/${key}`, `only ${takers.map((each) => each.title).join(' or ')} takes ${key}`];
    }
    if (agent.plugins?.length && takes.includes('plugins') && config.sandbox.driver === 'none') {
      yield [`agents/${id}/plugins`, 'plugins are mounted, which needs sandbox.driver: bubblewrap'];
    }
  }
  for (const [id, { key_env, key_file }] of Object.entries(endpoints)) {
    if (key_env && key_file) yield [`endpoints/${id}/key_file`, 'give key_env or key_file, not both'];
  }
  for (const [id, { agent }] of Object.entries(config.profiles))
    if (agent && !Object.hasOwn(agents, agent)) yield [`profiles/${id}/agent`, expectedKeyOf(agents)];
}
