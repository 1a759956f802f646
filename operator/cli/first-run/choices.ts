import { resolve } from 'node:path';
import type { z } from 'zod';
import { parseHosts } from '../../../adapters/gateway/host-rules.ts';
import type { AppRequest } from '../../../adapters/github/app-manifest.ts';
import { checkAgentSpeaks, withAvailableKey } from '../../../config/available-key.ts';
import { controlSchema } from '../../../config/control-schema.ts';
import { httpUrl, port, text, timerDuration } from '../../../config/fields.ts';
import type { Environment } from '../../../config/secrets.ts';
import type { AgentKind } from '../../../core/agent-kinds.ts';
import { SetupError } from '../../../core/errors.ts';
import type { ModelApi } from '../../../core/model.ts';
import { sameName } from '../../../core/names.ts';

/** The flags that shape control.yaml. The questions fill in the same fields. */
export interface Answers {
  repo?: string[];
  githubUrl?: string;
  allowHost?: string[];
  caFile?: string;
  agent?: AgentKind;
  model?: string;
  endpointUrl?: string;
  api?: ModelApi;
  keyEnv?: string;
  keyless?: boolean;
  app?: AppRequest['ownerKind'];
  webhookUrl?: string;
  callbackPort?: string;
  wait?: string;
}

export interface ModelChoices {
  agent: AgentKind;
  model: string;
  endpoint: { name: string; url: string; api: ModelApi; keyEnv: string | undefined };
}

export interface AppChoices extends AppRequest {
  port: number;
  waitMs: number;
}

export interface Choices extends ModelChoices {
  repos: string[];
  apiUrl: string;
  /** Undefined leaves them to the proposal. */
  hosts: string[] | undefined;
  caFile: string | undefined;
  app: AppChoices | undefined;
}

const APP_FLAGS = { webhookUrl: '--webhook-url', callbackPort: '--callback-port', wait: '--wait' } as const;

/** Checks the answers, and fills in what they leave open. */
export function resolveChoices(answers: Answers, env: Environment): Choices {
  const repos = (answers.repo ?? []).map(repoName);
  if (repos.length === 0) throw new SetupError('--repo OWNER/NAME is missing, and there is no terminal to ask on.');
  const apiUrl = checked(
    '--github-url',
    httpUrl,
    answers.githubUrl ?? (env.GITHUB_API_URL || defaults().github.api_url),
  );
  parseHosts(answers.allowHost ?? []);
  return {
    ...resolveModel(answers, env),
    repos: repos.filter((repo, index) => repos.findIndex((other) => sameName(other, repo)) === index),
    apiUrl,
    hosts: answers.allowHost?.map((host) => host.trim().toLowerCase()),
    caFile: answers.caFile && resolve(answers.caFile),
    app: resolveApp(answers, repos, apiUrl),
  };
}

/** Takes the repository's address too, as copied from a browser or a git remote. */
export function repoName(given: string): string {
  const name = given
    .trim()
    .replace(/^(?:https?:\/\/[^/]+\/|git@[^:]+:)(.*?)\/?$/, '$1')
    .replace(/\.git$/i, '');
  if (/^[\w-]+\/(?!\.+$)[\w.-]+$/.test(name)) return name;
  throw new SetupError(`A repository is written OWNER/NAME, such as acme/shop, not "${name}".`);
}

export function resolveModel(answers: Answers, env: Environment): ModelChoices {
  const { agents, endpoints, default_agent } = withAvailableKey(defaults(), answers, env);
  const fallback = agents[default_agent];
  const endpoint = fallback && endpoints[fallback.endpoint];
  if (!fallback || !endpoint) throw new Error('The default agent has no endpoint.');

  const { agent = fallback.kind, api = endpoint.api, model = fallback.model, keyEnv = endpoint.key_env } = answers;
  checkAgentSpeaks(agent, api);
  // Not repeated in the message: it may be the key itself.
  if (!/^[A-Za-z_]\w*$/.test(keyEnv ?? ''))
    throw new SetupError('--key-env takes the name of a variable, not its value.');
  const named = answers.endpointUrl ?? ((api !== 'anthropic-messages' && env.OPENAI_BASE_URL) || endpoint.url);
  const url = checked('--endpoint-url', httpUrl, named);
  return {
    agent,
    model: checked('--model', text, model),
    endpoint: { name: fallback.endpoint, url, api, keyEnv: answers.keyless ? undefined : keyEnv },
  };
}

function resolveApp(answers: Answers, repos: string[], apiUrl: string): AppChoices | undefined {
  const { app: ownerKind, webhookUrl, callbackPort, wait = '10m' } = answers;
  if (!ownerKind) {
    const [, stray] = Object.entries(APP_FLAGS).find(([key]) => key in answers) ?? [];
    if (stray) throw new SetupError(`${stray} needs --app.`);
    return undefined;
  }
  const [owner = '', ...others] = repos.map((repo) => repo.slice(0, repo.indexOf('/')));
  const otherOwner = others.find((other) => !sameName(other, owner));
  if (otherOwner) throw new SetupError(`A private App serves one account, so not both ${owner} and ${otherOwner}.`);
  return {
    ...{ apiUrl, owner, ownerKind },
    webhookUrl: webhookUrl === undefined ? undefined : webhookAddress(webhookUrl),
    port: callbackPort === undefined ? 0 : checked('--callback-port', port, Number(callbackPort)),
    waitMs: checked('--wait', timerDuration, wait),
  };
}

/** A bare origin gets Control's path. */
export function webhookAddress(given: string): string {
  const url = checked('--webhook-url', httpUrl, given);
  return url === new URL(url).origin ? `${url}/webhooks/github` : url;
}

function defaults(): z.output<typeof controlSchema> {
  return controlSchema.parse({ repos: ['any/repository'] });
}

function checked<Value>(flag: string, schema: z.ZodType<Value>, given: unknown): Value {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new SetupError(`${flag}: ${parsed.error.issues[0]?.message}.`);
}
