import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Screen } from '../../adapters/screen.ts';
import { freePorts, LOOPBACK } from '../../adapters/temporal/free-port.ts';
import { type Config, controlSchema } from '../../config/control-schema.ts';
import { type Service, startService } from '../../worker/service.ts';
import { type LocalGitHub, startLocalGitHub } from '../github/local-github.ts';
import type { Plan, Setting } from './plan.ts';

export const MAINTAINER = 'maintainer';

export interface Stage {
  github: LocalGitHub;
  service: Service;
}

export function storeFolder({ dir }: Setting): string {
  return join(dir, 'store');
}

/** Starts the local GitHub, and Control as `start` would, on free ports and with no secret but the plan's key. */
export async function startStage(plan: Plan, setting: Setting): Promise<Stage> {
  const { dir, progress, signal, cleanup } = setting;
  const github = await startLocalGitHub({ dir: join(dir, 'github'), ownUserOnly: true });
  cleanup.defer(() => github.close());
  github.addUser(MAINTAINER, 'admin');
  await github.addRepository(plan.repo, plan.source);
  signal.throwIfAborted();

  const secret = randomUUID();
  const env = {
    PATH: process.env.PATH,
    GITHUB_TOKEN: github.addUser('control-account', 'write'),
    GITHUB_WEBHOOK_SECRET: secret,
    MODEL_KEY: plan.model.key,
  };
  const config = await configure(plan, github.url, setting);
  const logTo = { write: (line: string) => signal.aborted || showWarning(line, progress) };
  const service = await startService({ role: 'start', config, env, logTo, hiddenPaths: plan.hiddenPaths });
  cleanup.defer(() => service.stop());
  signal.throwIfAborted();
  github.setWebhook(service.listeners && { url: service.listeners.webhooksUrl, secret });
  return { github, service };
}

async function configure(plan: Plan, githubUrl: string, setting: Setting): Promise<Config> {
  const { name, agent, endpoint, key } = plan.model;
  const [port, uiPort] = await freePorts(2);
  const config = controlSchema.parse({
    repos: [plan.repo],
    github: { api_url: githubUrl },
    agents: { ...plan.otherAgents, [name]: agent },
    default_agent: name,
    prices: plan.prices,
    endpoints: { [agent.endpoint]: { ...endpoint, ...(key && { key_env: 'MODEL_KEY' }) } },
    listen: { webhooks: `${LOOPBACK}:0`, api: `${LOOPBACK}:0` },
    temporal: { port, ui_port: uiPort },
    // The temporary folder is often a small file system of its own.
    host: { min_free_mb: 50 },
    store: { path: storeFolder(setting) },
    data_dir: join(setting.dir, 'data'),
  });
  return { ...config, sandbox: plan.sandbox, budget: plan.budget ?? config.budget };
}

function showWarning(line: string, progress: Screen): void {
  const { level, msg } = JSON.parse(line) as { level: string; msg?: string };
  if (level !== 'info' && msg) progress.step('warning', msg, 'yellow');
}
