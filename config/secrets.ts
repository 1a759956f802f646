import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { attempt, findKey, mapKeys, mapValues, pickBy } from 'es-toolkit';
import { z } from 'zod';
import { messageOf, SetupError } from '../core/errors.ts';
import type { ModelApi } from '../core/model.ts';
import { MIN_SECRET_LENGTH } from '../core/redactor.ts';
import type { Config } from './control-schema.ts';
import { fitsHeader } from './endpoint-headers.ts';
import { exactUrl } from './fields.ts';
import type { ReceiverSettings, SourceSettings } from './integrations.ts';
import { providerSecrets } from './providers.ts';
import { namedSecrets } from './secret-settings.ts';
import { basicCredentials, proxyPasswords, secretsAmong, secretsInHeaders, withoutScheme } from './secret-values.ts';

export type Environment = NodeJS.ProcessEnv;
export type GitHubCredentials = { token: string } | { appId: number; privateKey: string };

export interface Endpoint {
  /** Such as https://api.openai.com/v1. Anthropic's may leave out the /v1. */
  url: string;
  api: ModelApi;
  /** Empty when its headers sign in. */
  key: string;
  /** By their names in lower case. */
  headers?: Record<string, string>;
  /** Those in its headers. */
  secrets?: string[];
}

export interface Receiver {
  url: string;
  format: ReceiverSettings['format'];
  secret: string | undefined;
  perMinute: number;
}

export interface Registry {
  name: string;
  url: string;
  repos?: string[] | undefined;
  /** The variable that holds the token, unless a file does. */
  variable?: string | undefined;
  /** The header's value. */
  authorization: string;
  /** The token, in each form in which it is sent. */
  secrets: string[];
}

const SIGNING_PREFIX = /^whsec_/;
/** Standard Webhooks asks for 24 bytes or more. */
const signingKey = z.base64().min(32);

/** Reads the secrets that the configuration names. Each process asks only for those that it needs. */
export class Secrets {
  readonly #config: Config;
  readonly #env: Environment;

  constructor(config: Config, env: Environment) {
    this.#config = config;
    this.#env = env;
  }

  github(): GitHubCredentials {
    const { app_id: appId, private_key_file: keyFile, token_file: tokenFile } = this.#config.github;
    if (appId && keyFile) return { appId, privateKey: readPrivateKey(keyFile) };
    const token = this.#read('GITHUB_TOKEN', tokenFile);
    if (token) return { token };
    throw new SetupError(
      'No GitHub credentials: set GITHUB_TOKEN or github.token_file, or github.app_id and github.private_key_file.',
    );
  }

  webhookSecret(): string | undefined {
    return this.#read('GITHUB_WEBHOOK_SECRET', this.#config.github.webhook_secret_file);
  }

  apiToken(): string | undefined {
    return this.#read('CONTROL_API_TOKEN', this.#config.api.token_file);
  }

  /** The endpoints that some agent uses. One that names no key, such as a local model, gets a placeholder. */
  endpoints(): Record<string, Endpoint> {
    const used = Object.values(this.#config.agents).map((agent) => agent.endpoint);
    const endpoints = pickBy(this.#config.endpoints, (_, name) => used.includes(name)) as Config['endpoints'];
    return mapValues(endpoints, ({ url, api, key_env, key_file, headers }, name) => {
      const key = this.#required(`endpoints.${name}`, key_env, key_file) ?? (headers ? '' : 'none');
      return { url, api, key, ...(headers && this.#headers(`endpoints.${name}.headers`, headers)) };
    });
  }

  temporalApiKey(): string | undefined {
    const { api_key_env, api_key_file } = this.#config.temporal;
    return this.#required('temporal', api_key_env, api_key_file);
  }

  receivers(): Record<string, Receiver> {
    return mapValues(this.#config.notify, (entry, name) => {
      const owner = `notify.${name}`;
      const url = entry.url ?? this.#required(owner, entry.url_env, entry.url_file, 'URL') ?? '';
      const problem = exactUrl.safeParse(url).error?.issues[0]?.message;
      if (problem) throw new SetupError(`${owner}: the URL in ${entry.url_file ?? entry.url_env}: ${problem}.`);
      const secret = entry.format === 'standard' ? this.#signingSecret(owner, entry) : undefined;
      return { url, format: entry.format, secret, perMinute: entry.per_minute };
    });
  }

  sourceSecrets(): Record<string, string> {
    return mapValues(this.#config.sources, (entry, name) => this.#signingSecret(`sources.${name}`, entry));
  }

  registries(): Record<string, Registry> {
    return mapValues(this.#config.registries, ({ url, repos, username, token_env, token_file }, name) => {
      const token = this.#required(`registries.${name}`, token_env, token_file, 'token') ?? '';
      if (/[^ -~]/.test(token)) {
        throw new SetupError(`registries.${name}: ${token_file ?? token_env} must hold the token alone, in one line.`);
      }
      const basic = username && basicCredentials(username, token);
      const authorization = basic ? `Basic ${basic}` : `Bearer ${token}`;
      const secrets = basic ? [token, basic] : [token];
      const holder = findKey(this.#config.sandbox.env, (value) =>
        secrets.some((secret) => secret.length >= MIN_SECRET_LENGTH && value.includes(secret)),
      );
      if (holder) {
        throw new SetupError(
          `sandbox.env.${holder} holds the token of registries.${name}, where the agent could read it. Remove it: the gateway adds the token.`,
        );
      }
      return { name, url, repos, variable: token_env, authorization, secrets };
    });
  }

  /** Every secret within this process's reach, whether it needs it or not. */
  all(): string[] {
    const logins = Object.values(this.#config.registries).flatMap(({ username, token_env, token_file }) => {
      const token = this.#read(token_env, token_file);
      return token && username ? [basicCredentials(username, token)] : [];
    });
    const variables = secretsAmong(this.#config.sandbox.env).filter((line) => line && !line.startsWith('-----'));
    return [...this.withheld(), ...logins, ...variables];
  }

  /** Those that no sandbox or provider may be given. */
  withheld(): string[] {
    const variables = [
      ...['GITHUB_TOKEN', 'GITHUB_WEBHOOK_SECRET', 'CONTROL_API_TOKEN', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
      ...namedSecrets(this.#config).variables,
      ...providerSecrets(this.#config.providers).variables,
    ];
    return [
      ...variables.map((variable) => this.#read(variable, undefined)),
      ...Object.values(this.#config.notify).map((entry) => entry.url),
      ...Object.values(this.#config.endpoints).flatMap(({ headers }) => secretsInHeaders(headers)),
      ...proxyPasswords(this.#env),
      // A key is matched line by line, so that another line ending does not hide it.
      ...this.files().flatMap((file) => readSecretFile(file).split(/\r?\n/)),
    ]
      .filter((secret): secret is string => Boolean(secret) && !secret?.startsWith('-----'))
      .map((secret) => secret.replace(SIGNING_PREFIX, ''));
  }

  files(): string[] {
    return [...providerSecrets(this.#config.providers).files, ...namedSecrets(this.#config).files];
  }

  #headers(
    owner: string,
    headers: NonNullable<Config['endpoints'][string]['headers']>,
  ): Pick<Endpoint, 'headers' | 'secrets'> {
    const values = mapValues(headers, (given, name) => {
      if (typeof given === 'string') return given;
      const value = this.#required(`${owner}.${name}`, given.secret_env, given.secret_file, 'secret') ?? '';
      if (fitsHeader(value)) return value;
      throw new SetupError(
        `${owner}.${name}: ${given.secret_file ?? given.secret_env} must hold the value alone, in one line.`,
      );
    });
    const named = Object.entries(values).flatMap(([name, value]) =>
      typeof headers[name] === 'string' ? [] : withoutScheme(value),
    );
    return {
      headers: mapKeys(values, (_, name) => name.toLowerCase()),
      secrets: [...named, ...secretsInHeaders(headers)],
    };
  }

  #signingSecret(owner: string, { secret_env, secret_file }: ReceiverSettings | SourceSettings): string {
    const secret = this.#required(owner, secret_env, secret_file, 'secret') ?? '';
    if (signingKey.safeParse(secret.replace(SIGNING_PREFIX, '')).success) return secret;
    throw new SetupError(
      `${owner}: ${secret_file ?? secret_env} must hold 24 bytes or more in base64. Make one with: echo "whsec_$(openssl rand -base64 32)"`,
    );
  }

  #read(variable: string | undefined, file: string | undefined): string | undefined {
    return (file ? readSecretFile(file) : variable && this.#env[variable]?.trim()) || undefined;
  }

  #required(owner: string, variable: string | undefined, file: string | undefined, what = 'key'): string | undefined {
    const secret = this.#read(variable, file);
    if (secret || !(file ?? variable)) return secret;
    throw new SetupError(
      `${owner} has no ${what}: ${file ? `${file} is empty` : `set ${variable} in the environment`}.`,
    );
  }
}

export function readSecretFile(file: string): string {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    throw new SetupError(`Cannot read a file that the configuration names: ${messageOf(error)}`);
  }
}

function readPrivateKey(file: string): string {
  const pem = readSecretFile(file);
  if (attempt(() => createPrivateKey(pem))[1]) return pem;
  throw new SetupError(`github.private_key_file: ${file} does not hold a private key in PEM form.`);
}
