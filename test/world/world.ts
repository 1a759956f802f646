import { generateKeyPairSync } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toMerged } from 'es-toolkit';
import { stringify } from 'yaml';
import { appManifest } from '../../adapters/github/app-manifest.ts';
import { updateDocument } from '../../adapters/store/documents.ts';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { recordDocument } from '../../adapters/store/record-document.ts';
import { RecordReader } from '../../adapters/store/records.ts';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';
import { wakeIssue } from '../../adapters/temporal/signals.ts';
import { loadConfig } from '../../config/load-config.ts';
import { DEFAULT_MODELS } from '../../core/model.ts';
import { timingOf } from '../../core/step.ts';
import { ControlProcess } from '../../simulator/control-process.ts';
import { createRepository } from '../../simulator/git-repository.ts';
import { startLocalGitHub } from '../../simulator/github/local-github.ts';
import { startScriptedModel } from '../../simulator/model/scripted-model.ts';
import { eventually } from '../support/eventually.ts';
import { createContract } from '../support/github-contract.ts';
import { newNamespace } from '../support/namespace.ts';
import { freePort } from '../support/ports.ts';
import { describeWorkflows } from './describe-workflows.ts';
import { PATIENCE_MS, WorldIssue } from './issue.ts';
import { fixes, shop } from './scripts.ts';

export const SHOP = 'acme/shop';
export const SECRETS = {
  GITHUB_TOKEN: 'token-control-account',
  GITHUB_WEBHOOK_SECRET: 'planted-webhook-secret',
  MODEL_KEY: 'sk-planted-model-key',
};
const USERS = {
  maintainer: 'admin',
  colleague: 'write',
  triager: 'triage',
  stranger: 'read',
  'control-account': 'write',
};

/**
 * Control as a real process, with the local GitHub, the scripted model and a Temporal namespace of its own, for all
 * the tests of a file or a `describe`. `options` may be a function, which is given the world once those are up:
 *
 * - `repos`: files by repository name. `config`: merged into control.yaml. `env`: more of Control's environment.
 * - `webhooks`: 'json', 'form' or false. `app`: sign in as the App that `init` makes, with these options for it.
 * - `embedded`: run on Control's own Temporal. `start: false`: the test starts the processes.
 */
export function useWorld(options = {}) {
  const world = new World();
  beforeAll(() => world.open(options));
  afterAll(() => world.close());
  return world;
}

export class World {
  login = 'control-account';
  /** Every line that any of its processes logged. */
  log = [];
  processes = [];
  #issues = new Map();
  #contract = createContract();

  async open(given) {
    this.dir = await mkdtemp(join(tmpdir(), 'control-world-'));
    this.github = await startLocalGitHub({ dir: join(this.dir, 'github'), observe: this.#contract.observe });
    this.model = await startScriptedModel({
      key: SECRETS.MODEL_KEY,
      script: (call) => this.issueOf(call).script(call),
    });
    const options = typeof given === 'function' ? await given(this) : given;
    const { repos = { [SHOP]: shop() }, config = {}, env, webhooks = 'json', app, embedded, start = true } = options;
    for (const [login, permission] of Object.entries(USERS)) this.github.addUser(login, permission);
    for (const [name, files] of Object.entries(repos)) {
      await createRepository(join(this.dir, 'seeds', name), files);
      await this.github.addRepository(name, join(this.dir, 'seeds', name));
    }

    this.env = { ...SECRETS, ...env };
    this.config = toMerged(await this.#defaults(Object.keys(repos), embedded), config);
    if (app) await this.#installApp(app);
    this.webhookUrl = `http://${this.config.listen.webhooks}/webhooks/github`;
    if (webhooks)
      this.github.setWebhook({ url: this.webhookUrl, secret: SECRETS.GITHUB_WEBHOOK_SECRET, encoding: webhooks });
    this.store = await openStore(options.store ?? this.config.store);
    this.records = new RecordReader(this.store);
    if (start) await this.start();
    if (start || !embedded) await this.connect();
  }

  async connect() {
    const { port, address = `127.0.0.1:${port}`, namespace = 'default' } = this.config.temporal;
    this.temporal = await connectTemporal({ address, namespace });
  }

  async #defaults(repos, embedded) {
    const endpoint = (api) => ({ url: this.model.url, api, key_env: 'MODEL_KEY' });
    return {
      repos,
      github: { api_url: this.github.url },
      agents: {
        codex: { kind: 'codex', model: DEFAULT_MODELS.openai },
        pi: { kind: 'pi', model: DEFAULT_MODELS.openai },
      },
      endpoints: {
        openai: endpoint('openai-responses'),
        chat: endpoint('openai-chat'),
        anthropic: endpoint('anthropic-messages'),
      },
      limits: { sessions: 4, sessions_per_repo: 4, open_pull_requests: 100 },
      discovery: { every: '1h' },
      pull_requests: { gather: '500ms', checks_grace: '1ms' },
      recovery: { backoff: '200ms' },
      host: { min_free_mb: 1 },
      listen: { webhooks: `127.0.0.1:${await freePort()}`, api: `127.0.0.1:${await freePort()}` },
      temporal: embedded ? { port: await freePort(), ui_port: await freePort() } : await newNamespace(),
      store: { path: join(this.dir, 'store') },
      data_dir: join(this.dir, 'data'),
    };
  }

  async #installApp(app) {
    const pem = {
      publicKeyEncoding: { type: 'spki', format: 'pem' },
      privateKeyEncoding: { type: 'pkcs1', format: 'pem' },
    };
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048, ...pem });
    const manifest = appManifest({ apiUrl: this.github.url, owner: 'acme' }, this.github.url);
    this.github.addApp({ id: 7, slug: 'control', publicKey, manifest, ...app });
    await writeFile(join(this.dir, 'app.pem'), privateKey);
    Object.assign(this.config.github, { app_id: 7, private_key_file: 'app.pem' });
    delete this.env.GITHUB_TOKEN;
    this.login = 'control[bot]';
  }

  /** Starts a process without waiting for it. `config` applies to this one alone. */
  async spawn(role = 'start', config = {}) {
    this.configFile = join(this.dir, `control-${this.processes.length}.yaml`);
    await writeFile(this.configFile, stringify(toMerged(this.config, config)));
    const control = new ControlProcess({
      role,
      configFile: this.configFile,
      env: this.env,
      onLine: (line) => this.log.push(line),
    });
    this.processes.push(control);
    return control;
  }

  async start(role = 'start', config = {}) {
    this.control = await this.spawn(role, config);
    const { control } = this;
    await control.ready;
    return control;
  }

  /** As an operator who edits control.yaml and restarts. */
  async restart(config = {}) {
    expect(await this.control.stop()).toBe(0);
    this.config = toMerged(this.config, config);
    await this.start();
  }

  /** Opens an Issue. `agent` is the script for its model calls. */
  async openIssue(title, { body = 'The total should be 3.', agent = fixes(), repo = SHOP, by = 'maintainer' } = {}) {
    const { number } = await this.github.as(by).openIssue(repo, { title, body });
    return this.adopt(repo, number, agent);
  }

  /** Changes the stored record directly, to make it one that an older Control could have written. */
  editRecord(issue, edit) {
    return updateDocument(this.store, recordDocument(issue), (record) => {
      edit(record);
      return record;
    });
  }

  adopt(repo, number, agent = fixes()) {
    const issue = Object.assign(new WorldIssue(this, repo, number), { script: agent });
    this.#issues.set(issue.name, issue);
    return issue;
  }

  async label(title, { labels = ['agent'], ...options } = {}) {
    const issue = await this.openIssue(title, options);
    await this.github.as('maintainer').label(issue.repo, issue.number, ...labels);
    return issue;
  }

  issueOf(call) {
    return this.#issues.get(/GitHub Issue (\S+#\d+)/.exec(call.prompts[0])[1]);
  }

  async wake({ repoId, repo, number }) {
    await wakeIssue(this.temporal, { repoId, repo, number }, timingOf(await loadConfig(this.configFile)), 'test');
  }

  get scheduler() {
    return this.temporal.workflow.getHandle('scheduler');
  }

  queue() {
    return this.scheduler.query('status');
  }

  /** Retries `check` until it passes. A failure comes with the end of Control's log, and what Temporal waits for. */
  eventually(check) {
    return eventually(check, PATIENCE_MS).catch(async (error) => {
      const log = `Control's log ends with:\n${this.log.slice(-15).join('\n')}`;
      const workflows = await describeWorkflows(this.temporal).catch(String);
      throw new Error(`${error.message}\n\n${log}\n\nThe newest workflows:\n${workflows}`, { cause: error });
    });
  }

  async close() {
    await Promise.all(this.processes.map((control) => control.kill()));
    // The Temporal that tests share would go on starting polls.
    if (this.config?.temporal.address)
      await this.temporal?.schedule
        .getHandle('discovery')
        .delete()
        .catch(() => {});
    await this.temporal?.connection.close();
    const { port } = this.config?.temporal ?? {};
    if (port) await (await startEmbeddedTemporal({ dataDir: this.config.data_dir, port })).stop();
    await Promise.all([this.github.close(), this.model.close()]);
    await removeTree(this.dir);
    expect(this.#contract.violations).toEqual([]);
  }
}
