// Control as an operator runs it, with the local GitHub and a model that answers at once.
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { toMerged } from 'es-toolkit';
import { stringify } from 'yaml';
import { removeTree } from '../adapters/store/host-folder.ts';
import { connectTemporal } from '../adapters/temporal/connect.ts';
import { freePorts, LOOPBACK } from '../adapters/temporal/free-port.ts';
import { ControlProcess } from '../simulator/control-process.ts';
import { createRepository } from '../simulator/git-repository.ts';
import { type LocalGitHub, type Observation, startLocalGitHub } from '../simulator/github/local-github.ts';
import { type Script, type ScriptedModel, startScriptedModel } from '../simulator/model/scripted-model.ts';
import { agentScript, CONTROL, FILES, MAINTAINER, MODEL, REPO, SECRETS } from './fixtures.ts';

export interface TestbedOptions {
  repos?: string[];
  files?: Record<string, string>;
  /** What differs from the default settings. */
  config?: { temporal?: { address: string }; [section: string]: unknown };
  script?: Script;
  observe?(observation: Observation): void;
}

export interface Testbed {
  dir: string;
  github: LocalGitHub;
  model: ScriptedModel;
  temporal: Client;
  control: ControlProcess;
  /** Webhooks are not sent until this is called. */
  sendWebhooks(): void;
  /** Starts Control again, without waiting until it is ready. */
  restart(): void;
}

/** Sets up a testbed for one measurement, and removes it afterwards. */
export async function withTestbed<T>(options: TestbedOptions, measure: (bed: Testbed) => Promise<T>): Promise<T> {
  const cleanup = new AsyncDisposableStack();
  try {
    return await measure(await openTestbed(options, cleanup));
  } finally {
    await cleanup.disposeAsync();
  }
}

async function openTestbed(options: TestbedOptions, cleanup: AsyncDisposableStack): Promise<Testbed> {
  const { repos = [REPO], files = FILES, config = {}, script = agentScript, observe } = options;
  const dir = await mkdtemp(join(tmpdir(), 'control-bench-'));
  cleanup.defer(() => removeTree(dir));
  const github = await startLocalGitHub({ dir: join(dir, 'github'), ...(observe && { observe }) });
  cleanup.defer(() => github.close());
  const model = await startScriptedModel({ key: SECRETS.MODEL_KEY, script });
  cleanup.defer(() => model.close());

  github.addUser(MAINTAINER, 'admin');
  github.addUser(CONTROL, 'write');
  // A run that waited for the next hour's quota would measure GitHub's limit, not Control.
  github.setQuota(1_000_000);
  await createRepository(join(dir, 'seed'), files);
  for (const repo of repos) await github.addRepository(repo, join(dir, 'seed'));

  const [port, uiPort, webhooksPort, apiPort] = await freePorts(4);
  const configFile = join(dir, 'control.yaml');
  const settings = {
    repos,
    github: { api_url: github.url },
    agents: { codex: { kind: 'codex', model: MODEL } },
    endpoints: { openai: { url: model.url, api: 'openai-responses', key_env: 'MODEL_KEY' } },
    listen: { webhooks: `${LOOPBACK}:${webhooksPort}`, api: `${LOOPBACK}:${apiPort}` },
    temporal: { port, ui_port: uiPort },
    data_dir: join(dir, 'data'),
  };
  await writeFile(configFile, stringify(toMerged(settings, config)));
  const { address = `${LOOPBACK}:${port}` } = config.temporal ?? {};

  const start = (): ControlProcess => new ControlProcess({ role: 'start', configFile, env: SECRETS });
  let control = start();
  cleanup.defer(async () => void (await control.stop()));
  await control.ready;
  const temporal = await connectTemporal({ address, namespace: 'default' });
  cleanup.defer(() => temporal.connection.close());

  const webhook = { url: `http://${LOOPBACK}:${webhooksPort}/webhooks/github`, secret: SECRETS.GITHUB_WEBHOOK_SECRET };
  return {
    ...{ dir, github, model, temporal },
    get control() {
      return control;
    },
    sendWebhooks: () => github.setWebhook(webhook),
    restart() {
      control = start();
    },
  };
}
