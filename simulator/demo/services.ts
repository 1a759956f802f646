import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { freePorts, LOOPBACK } from '../../adapters/temporal/free-port.ts';
import { type Config, controlSchema } from '../../config/control-schema.ts';
import { type Service, startService } from '../../worker/service.ts';
import { type LocalGitHub, startLocalGitHub } from '../github/local-github.ts';
import type { DemoContext, Scenario } from './scenario.ts';

export const MAINTAINER = 'maintainer';

export function storeFolder({ dir }: DemoContext): string {
  return join(dir, 'store');
}

export async function startGitHub({ repo, source }: Scenario, { dir, cleanup }: DemoContext): Promise<LocalGitHub> {
  const github = await startLocalGitHub({ dir: join(dir, 'github'), ownUserOnly: true });
  cleanup.defer(() => github.close());
  github.addUser(MAINTAINER, 'admin');
  await github.addRepository(repo, source);
  return github;
}

/** Starts Control as `start` would, on free ports and with no secret but the scenario's key. */
export async function startControl(github: LocalGitHub, scenario: Scenario, context: DemoContext): Promise<Service> {
  const { progress, signal, cleanup } = context;
  signal.throwIfAborted();
  const secret = randomUUID();
  const env = {
    ...scenario.model.variables,
    PATH: process.env.PATH,
    GITHUB_TOKEN: github.addUser('control-account', 'write'),
    GITHUB_WEBHOOK_SECRET: secret,
    MODEL_KEY: scenario.model.key,
  };
  const config = await configure(scenario, github.url, context);
  const logTo = {
    write(line: string): void {
      const { level, msg } = JSON.parse(line) as { level: string; msg?: string };
      if (level !== 'info' && msg && !signal.aborted) progress.step('warning', msg, 'yellow');
    },
  };
  const service = await startService({ role: 'start', config, env, logTo, hiddenPaths: scenario.hiddenPaths });
  cleanup.defer(() => service.stop());
  signal.throwIfAborted();
  github.setWebhook(service.listeners && { url: service.listeners.webhooksUrl, secret });
  return service;
}

async function configure(scenario: Scenario, githubUrl: string, context: DemoContext): Promise<Config> {
  const { name, agent, endpoint, key } = scenario.model;
  const [port, uiPort] = await freePorts(2);
  const config = controlSchema.parse({
    repos: [scenario.repo],
    github: { api_url: githubUrl },
    agents: { ...scenario.otherAgents, [name]: agent },
    default_agent: name,
    prices: scenario.prices,
    endpoints: { [agent.endpoint]: { ...endpoint, ...(key && { key_env: 'MODEL_KEY' }) } },
    listen: { webhooks: `${LOOPBACK}:0`, api: `${LOOPBACK}:0` },
    temporal: { port, ui_port: uiPort },
    // The temporary folder is often a small file system of its own.
    host: { min_free_mb: 50 },
    store: { path: storeFolder(context) },
    data_dir: join(context.dir, 'data'),
  });
  return { ...config, sandbox: scenario.sandbox, budget: scenario.budget ?? config.budget };
}
