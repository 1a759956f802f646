import { pick } from 'es-toolkit';
import { requireInstalled } from '../../adapters/agents/agents.ts';
import { checkAgentSpeaks } from '../../config/available-key.ts';
import type { Config } from '../../config/control-schema.ts';
import { httpUrl } from '../../config/fields.ts';
import { type Environment, readSecretFile } from '../../config/secrets.ts';
import { SetupError } from '../../core/errors.ts';
import type { ModelApi } from '../../core/model.ts';
import type { ModelChoice } from './scenario.ts';

export interface ModelFlags {
  agent?: string;
  model?: string;
  endpointUrl?: string;
  api?: ModelApi;
  keyEnv?: string;
}

/** The one agent that a live demo runs, and the one key that it reads. */
export function chooseModel(config: Config, flags: ModelFlags, env: Environment): ModelChoice & { keySource: string } {
  const name = flags.agent ?? config.default_agent;
  const agent = Object.hasOwn(config.agents, name) ? config.agents[name] : undefined;
  const configured = agent && config.endpoints[agent.endpoint];
  if (!agent || !configured) {
    throw new SetupError(`--agent must be one of ${Object.keys(config.agents).join(', ')}, not "${name}".`);
  }
  const url = httpUrl.safeParse(flags.endpointUrl ?? configured.url).data;
  if (!url) throw new SetupError(`--endpoint-url must be an http or https URL, not "${flags.endpointUrl}".`);
  const api = flags.api ?? configured.api;
  checkAgentSpeaks(agent.kind, api);
  requireInstalled(agent.kind);
  // What was set for one URL is not sent to another.
  const more = pick(configured, flags.endpointUrl ? [] : ['headers', 'provider_host', 'output_schema']);
  const variables = Object.values(more.headers ?? {}).flatMap(
    (value) => (typeof value === 'object' && value.secret_env) || [],
  );
  return {
    name,
    agent: { ...agent, model: flags.model ?? agent.model },
    endpoint: { url, api, ...more },
    variables: pick(env, variables),
    ...readKey(flags.keyEnv ? { key_env: flags.keyEnv } : configured, env),
  };
}

function readKey(
  { key_env: variable, key_file: file }: { key_env?: string; key_file?: string },
  env: Environment,
): { key: string; keySource: string } {
  if (file) {
    const key = readSecretFile(file);
    if (!key) throw new SetupError(`There is no key for the model: ${file} is empty.`);
    return { key, keySource: `the key in ${file}` };
  }
  if (!variable) return { key: '', keySource: 'no key' };
  // Not repeated in the message: it may be the key itself.
  if (!/^[A-Za-z_]\w*$/.test(variable)) throw new SetupError('--key-env takes the name of a variable, not its value.');
  const key = env[variable]?.trim();
  if (key) return { key, keySource: `the key in ${variable}` };
  const other = variable === 'OPENAI_API_KEY' ? ' Without a control.yaml, ANTHROPIC_API_KEY works too, with Pi.' : '';
  throw new SetupError(
    `There is no key for the model: set ${variable}, or name another variable with --key-env.${other}\n` +
      'The demo without --live needs no key.',
  );
}
