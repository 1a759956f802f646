import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf, SetupError } from '../core/errors.ts';
import type { ModelApi } from '../core/model.ts';
import type { Config } from './control-schema.ts';

export type Environment = Record<string, string | undefined>;
export type GitHubCredentials = { token: string } | { appId: number; privateKey: string };

export interface Endpoint {
  url: string;
  api: ModelApi;
  key: string;
}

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
    const used = new Set(Object.values(this.#config.agents).map((agent) => agent.endpoint));
    const entries = Object.entries(this.#config.endpoints).filter(([name]) => used.has(name));
    return Object.fromEntries(
      entries.map(([name, { url, api, key_env, key_file }]) => {
        const key = this.#required(`endpoints.${name}`, key_env, key_file) ?? 'none';
        return [name, { url, api, key }];
      }),
    );
  }

  temporalApiKey(): string | undefined {
    const { api_key_env, api_key_file } = this.#config.temporal;
    return this.#required('temporal', api_key_env, api_key_file);
  }

  /** Every secret within this process's reach, whether it needs it or not. */
  all(): string[] {
    const { endpoints, temporal } = this.#config;
    const variables = [
      ...['GITHUB_TOKEN', 'GITHUB_WEBHOOK_SECRET', 'CONTROL_API_TOKEN', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
      ...Object.values(endpoints).map((endpoint) => endpoint.key_env),
      temporal.api_key_env,
    ];
    return [
      ...variables.map((variable) => this.#read(variable, undefined)),
      // A key is matched line by line, so that another line ending does not hide it.
      ...this.files().flatMap((file) => readSecretFile(file).split(/\r?\n/)),
    ].filter((secret): secret is string => Boolean(secret) && !secret?.startsWith('-----'));
  }

  files(): string[] {
    const { github, api, endpoints, temporal } = this.#config;
    return [
      ...[github.private_key_file, github.token_file, github.webhook_secret_file, api.token_file],
      ...[temporal.api_key_file, temporal.tls?.key_file],
      ...Object.values(endpoints).map((endpoint) => endpoint.key_file),
    ].filter((file) => file !== undefined);
  }

  #read(variable: string | undefined, file: string | undefined): string | undefined {
    return (file ? readSecretFile(file) : variable && this.#env[variable]?.trim()) || undefined;
  }

  #required(owner: string, variable: string | undefined, file: string | undefined): string | undefined {
    const secret = this.#read(variable, file);
    if (secret || !(file ?? variable)) return secret;
    throw new SetupError(`${owner} has no key: ${file ? `${file} is empty` : `set ${variable} in the environment`}.`);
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
  try {
    createPrivateKey(pem);
    return pem;
  } catch {
    throw new SetupError(`github.private_key_file: ${file} does not hold a private key in PEM form.`);
  }
}
