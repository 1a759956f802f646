import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { formatHost } from '../../adapters/gateway/host-rules.ts';
import { readOwnToken } from '../../adapters/store/api-token.ts';
import { findRunning } from '../../adapters/store/running.ts';
import type { Config } from '../../config/control-schema.ts';
import { loadConfig } from '../../config/load-config.ts';
import { Secrets } from '../../config/secrets.ts';
import { SetupError } from '../../core/errors.ts';
import { LOOPBACK_NAMES } from '../api/access.ts';

const DEFAULT_API_URL = 'http://127.0.0.1:7411';

export interface Connection {
  url: string;
  token: string;
  /** Undefined when the environment alone says where Control is. */
  config?: Config;
}

/** Where Control's API is and how to sign in: from the environment, or else from control.yaml and `data_dir`. */
export async function findConnection(command: Command): Promise<Connection> {
  const { config: file } = command.optsWithGlobals<{ config: string }>();
  const url = process.env.CONTROL_API_URL?.trim().replace(/\/+$/, '');
  const given = process.env.CONTROL_API_TOKEN?.trim();
  if (url && !/^https?:$/.test(URL.parse(url)?.protocol ?? ''))
    throw new SetupError(`CONTROL_API_URL must be an http or https URL, such as ${DEFAULT_API_URL}.`);

  const isNamed = command.getOptionValueSourceWithGlobals('config') === 'cli';
  const hasFile = isNamed || existsSync(file);
  if (given && (url || !hasFile)) {
    await loadCertificates(url, isNamed ? file : undefined);
    return { url: url || DEFAULT_API_URL, token: given };
  }
  if (!hasFile) {
    throw new SetupError(
      `Cannot find Control: there is no ${file} here. Give --config, or set CONTROL_API_URL and CONTROL_API_TOKEN.`,
    );
  }
  const config = await loadConfig(file);
  const ownUrl = await localUrl(config, file);
  // A cloned repository can contain a control.yaml, which must not choose where a token is sent.
  if (!url && !isNamed && !LOOPBACK_NAMES.includes(new URL(ownUrl).hostname))
    throw new SetupError(`The ${file} here puts the API at ${ownUrl}. If it is yours, name it with --config.`);
  const token = new Secrets(config, process.env).apiToken() ?? (await readOwnToken(config.data_dir));
  await loadCertificates(url, file);
  if (token) return { url: url || ownUrl, token, config };
  throw new SetupError(
    'There is no API token. Start Control with "agent-control start", which makes one, or set CONTROL_API_TOKEN.',
  );
}

/** Only for TLS, as it takes longer than a short command does. */
async function loadCertificates(url: string | undefined, file: string | undefined): Promise<void> {
  if (URL.parse(url ?? '')?.protocol !== 'https:') return;
  const { configureNetwork } = await import('../../adapters/network/configure.ts');
  configureNetwork(file && (await loadConfig(file)).ca_file);
}

/** A running Control keeps its address until it restarts, whatever the file says by now. */
async function localUrl({ listen, data_dir }: Config, file: string): Promise<string> {
  const inUse = (await findRunning(data_dir, resolve(file))).flatMap((running) => running.api ?? []);
  const api = inUse.find(({ port }) => port === listen.api.port) ?? inUse[0] ?? listen.api;
  const host = { '0.0.0.0': '127.0.0.1', '::': '::1' }[api.host] ?? api.host;
  return `http://${formatHost({ host, port: api.port })}`;
}
