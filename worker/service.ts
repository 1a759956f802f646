import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import { withTimeout } from 'es-toolkit';
import type { DestinationStream, Logger } from 'pino';
import { checkSigningKey } from '../adapters/git/signing.ts';
import { createGitHub } from '../adapters/github/client.ts';
import { configureNetwork } from '../adapters/network/configure.ts';
import { operatorsSandbox } from '../adapters/sandbox/operators-sandbox.ts';
import type { Sandbox } from '../adapters/sandbox/sandbox.ts';
import { ensureOwnToken } from '../adapters/store/api-token.ts';
import { prepareDataDir } from '../adapters/store/data-dir.ts';
import { openOwnStore } from '../adapters/store/open-store.ts';
import { readRepoOutages } from '../adapters/store/repo-outages.ts';
import { connectTemporal } from '../adapters/temporal/connect.ts';
import { registerSearchAttributes } from '../adapters/temporal/namespace.ts';
import { temporalTarget } from '../adapters/temporal/target.ts';
import type { Config } from '../config/control-schema.ts';
import { type Environment, Secrets } from '../config/secrets.ts';
import { SetupError } from '../core/errors.ts';
import { Redactor } from '../core/redactor.ts';
import { readOnlyToken } from '../operator/api/access.ts';
import { startOwnTemporal, startTemporalUi, uiUrlOf } from './embedded-temporal.ts';
import { type Listeners, openViews, startListeners } from './listeners.ts';
import { createLog } from './log.ts';
import { startPresence } from './presence.ts';
import { Reloader } from './reloader.ts';
import { settingsPorts } from './settings-ports.ts';
import { serverWaiter } from './wait-for-server.ts';

/** `start` is both halves in one process, and the only one that runs the embedded Temporal. */
export type ServiceMode = 'start' | 'worker' | 'serve';

export interface ServiceOptions {
  role: ServiceMode;
  config: Config;
  /** Where `config` came from, and what a reload reads. */
  configFile?: string;
  env: Environment;
  logTo: DestinationStream;
  /** Hidden from sandboxes, beside the data and key files that the configuration names. */
  hiddenPaths?: string[];
  /** Ends the wait for a Temporal or a bucket that is not up yet. */
  signal?: AbortSignal;
}

export interface Service {
  temporal: Client;
  temporalUiUrl: string | undefined;
  listeners: Listeners | undefined;
  log: Logger;
  /** Settles only if a part dies by itself. */
  failure: Promise<never>;
  /** Reads the file again, in this process alone, and logs the outcome. */
  reload(): Promise<unknown>;
  stop(): Promise<void>;
}

const READY_WITHIN_MS = 2000;
const OUTAGES_WITHIN_MS = 500;

export async function startService(options: ServiceOptions): Promise<Service> {
  const { role, config, configFile, env, logTo, hiddenPaths = [], signal } = options;
  const secrets = new Secrets(config, env);
  const redactor = new Redactor();
  redactor.add(...secrets.all());
  const log = createLog(redactor, logTo);
  const reloader = new Reloader({ file: configFile, config, env, redactor, log });
  const warn = (message: string): void => log.warn(message);
  const waitFor = serverWaiter(warn, signal);
  configureNetwork(config.ca_file);
  // A missing token is reported before anything is started.
  if (role !== 'serve') secrets.registries();
  if (role !== 'serve' && config.commits.signing_key_file) await checkSigningKey(config.commits.signing_key_file);
  const target = temporalTarget(config, secrets);
  if (role !== 'start' && !config.temporal.address) {
    throw new SetupError(`"${role}" needs temporal.address. Only "start" runs the embedded Temporal.`);
  }
  const credentials = secrets.github();
  const sourceSecrets = role === 'worker' ? {} : secrets.sourceSecrets();
  const work =
    role === 'serve'
      ? undefined
      : {
          endpoints: secrets.endpoints(),
          receivers: secrets.receivers(),
          sandbox: await checkedSandbox(config, [...secrets.files(), ...hiddenPaths], env, log),
        };

  const parts = new AsyncDisposableStack();
  try {
    await prepareDataDir(config.data_dir, warn);
    const store = await waitFor('the store', () => openOwnStore(config, warn));
    const embedded = config.temporal.address ? undefined : await startOwnTemporal(config, warn);
    parts.defer(() => embedded?.stop());
    embedded?.keepAlive(log);
    const temporal = await waitFor('Temporal', () => connectTemporal(target));
    parts.defer(() => temporal.connection.close());
    await registerSearchAttributes(temporal);

    const github = createGitHub({ apiUrl: config.github.api_url, credentials, redactor, store, onLimit: warn });
    const common = { temporal, store, redactor, github };
    let settings = settingsPorts(store, config);
    reloader.follow(async (next) => async () => {
      settings = settingsPorts(store, next);
      if (store.repair) store.repair.config = next;
    });
    const temporalUiUrl = uiUrlOf(config);

    let started = false;
    const health = {
      isReady: async () => started && (await answers(temporal)),
      repoOutages: () => withTimeout(() => readRepoOutages(store, settings.config.repos), OUTAGES_WITHIN_MS),
    };
    const webhookSecret = secrets.webhookSecret();
    async function listen(): Promise<Listeners> {
      const token = secrets.apiToken() ?? (await ensureOwnToken(config.data_dir));
      redactor.add(token, readOnlyToken(token));
      if (embedded && config.temporal.ui) parts.use(await startTemporalUi(config, embedded, token));
      const context = { ...common, temporalUiUrl, ...openViews(temporal, store, parts) };
      const audit = log.info.bind(log);
      return startListeners(
        { context: () => ({ ...context, ...settings }), token, webhookSecret, sourceSecrets, audit, warn },
        health,
        parts,
      );
    }
    const listeners = role === 'worker' ? undefined : await listen();
    if (listeners && !webhookSecret)
      warn('GITHUB_WEBHOOK_SECRET is not set: webhooks are refused, and discovery finds the changes.');

    let failure = embedded?.failure ?? new Promise<never>(() => {});
    let name = `serve ${hostname()} ${listeners && new URL(listeners.apiUrl).host}`;
    if (work) {
      const { sandbox, endpoints, receivers } = work;
      // Imported here, as the worker's packages are heavy and `serve` has no use for them.
      const { startWork } = await import('./work.ts');
      const ports = { ...common, ...settings, sandbox, endpoints, log };
      const exposedPorts = embedded?.exposedPorts;
      const worker = await startWork(ports, { env, exposedPorts, receivers, target, waitFor, reloader }, parts);
      failure = Promise.race([failure, worker.failure]);
      name = `${role} ${worker.host}`;
      log.info({ host: worker.host }, 'The worker is running.');
    }
    const api = listeners && { host: config.listen.api.host, port: Number(new URL(listeners.apiUrl).port || 80) };
    parts.defer(await startPresence({ name, file: configFile ?? '', api, config, store, reloader, warn }));

    started = true;
    parts.defer(() => {
      started = false;
    });
    log.info(
      { repos: config.repos, webhooks: listeners?.webhooksUrl, api: listeners?.apiUrl, temporalUi: temporalUiUrl },
      'Control is ready.',
    );
    const reload = (): Promise<unknown> => reloader.run('apply');
    return { temporal, temporalUiUrl, listeners, log, failure, reload, stop: () => parts.disposeAsync() };
  } catch (error) {
    await parts.disposeAsync();
    throw error;
  }
}

async function checkedSandbox(config: Config, hidden: string[], env: Environment, log: Logger): Promise<Sandbox> {
  const sandbox = operatorsSandbox(config, hidden, env);
  const problem = await sandbox.problem();
  if (problem) throw new SetupError(problem);
  const limits = sandbox.limits();
  if (limits) log.info(limits, 'Each sandbox has these limits.');
  else log.warn('sandbox.driver is none: agents can read and do all that this user can.');
  return sandbox;
}

function answers(temporal: Client): Promise<boolean> {
  const ask = (): Promise<unknown> =>
    temporal.workflowService.describeNamespace({ namespace: temporal.options.namespace });
  return temporal.withDeadline(Date.now() + READY_WITHIN_MS, ask).then(
    () => true,
    () => false,
  );
}
