import { appendFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { type EmbeddedTemporal, startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';
import { freePorts, LOOPBACK } from '../../adapters/temporal/free-port.ts';
import { identify, terminate } from '../../adapters/temporal/process-identity.ts';
import { DEFAULT_MODELS } from '../../core/model.ts';
import { ControlProcess } from '../control-process.ts';
import { PRICE, REPO, SECRETS, TIMING } from './fixtures.ts';

export const WORKERS = ['worker-1', 'worker-2'] as const;
export type ProcessName = (typeof WORKERS)[number] | 'serve';

export interface ClusterOptions {
  dir: string;
  githubUrl: string;
  modelUrl: string;
}

type Ports = Record<'temporal' | 'webhooks' | 'api', number>;

/** Temporal, one `serve` and two workers, each a process that can be killed. */
export class Cluster {
  readonly crashes: string[] = [];
  readonly #options: ClusterOptions;
  readonly #ports: Ports;
  readonly #processes = new Map<ProcessName, ControlProcess>();
  readonly #killed = new Set<ControlProcess>();
  #temporal: Promise<EmbeddedTemporal> | undefined;
  #closed = false;

  private constructor(options: ClusterOptions, ports: Ports) {
    this.#options = options;
    this.#ports = ports;
  }

  static async create(options: ClusterOptions): Promise<Cluster> {
    for (const folder of ['logs', 'tmp']) await mkdir(join(options.dir, folder));
    const [temporal = 0, webhooks = 0, api = 0] = await freePorts(3);
    const cluster = new Cluster(options, { temporal, webhooks, api });
    for (const name of [...WORKERS, 'serve'] as const) {
      await writeFile(join(options.dir, `${name}.yaml`), stringify(cluster.#config(name)));
    }
    return cluster;
  }

  get temporalAddress(): string {
    return `${LOOPBACK}:${this.#ports.temporal}`;
  }

  get webhookUrl(): string {
    return `http://${LOOPBACK}:${this.#ports.webhooks}/webhooks/github`;
  }

  get storePath(): string {
    return join(this.#options.dir, 'store');
  }

  dataDir(name: ProcessName): string {
    return join(this.#options.dir, name);
  }

  /** A worker keeps its host name for as long as its disk. */
  hostOf(name: ProcessName): string | undefined {
    return this.#processes.get(name)?.host;
  }

  async startTemporal(): Promise<void> {
    this.#assertOpen();
    this.#temporal = startEmbeddedTemporal({ dataDir: this.#options.dir, port: this.#ports.temporal, ui: false });
    await this.#temporal;
  }

  async killTemporal(): Promise<void> {
    if (!this.#temporal) return;
    const server = await identify((await this.#temporal).pid);
    process.kill(server.pid, 'SIGKILL');
    await terminate(server, 0);
  }

  async start(name: ProcessName): Promise<void> {
    this.#assertOpen();
    const { dir } = this.#options;
    const control = new ControlProcess({
      role: name === 'serve' ? 'serve' : 'worker',
      configFile: join(dir, `${name}.yaml`),
      // What a killed process leaves in its temp folder goes when the drill's folder does.
      env: { ...SECRETS, TMPDIR: join(dir, 'tmp') },
      onLine: (line) => this.#closed || appendFileSync(join(dir, 'logs', `${name}.log`), `${line}\n`),
    });
    this.#processes.set(name, control);
    void control.exited.then((code) => this.#killed.has(control) || this.crashes.push(`${name} (${code ?? 'signal'})`));
    await control.ready;
  }

  async kill(name: ProcessName): Promise<void> {
    const control = this.#processes.get(name);
    if (control) this.#killed.add(control);
    await control?.kill();
  }

  signal(name: ProcessName, signal: NodeJS.Signals): void {
    this.#processes.get(name)?.signal(signal);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#processes.keys()].map((name) => this.kill(name)));
    // One that failed to start has stopped itself.
    await (await this.#temporal?.catch(() => undefined))?.stop();
  }

  #assertOpen(): void {
    if (this.#closed) throw new Error('The drill is over.');
  }

  #config(name: ProcessName): object {
    const { githubUrl, modelUrl } = this.#options;
    return {
      repos: [REPO],
      pull_requests: { gather: '500ms', checks_grace: '1s' },
      github: { api_url: githubUrl },
      agents: {
        codex: { kind: 'codex', model: DEFAULT_MODELS.openai },
        pi: { kind: 'pi', model: DEFAULT_MODELS.openai },
        claude: { kind: 'claude', model: DEFAULT_MODELS.anthropic, endpoint: 'anthropic' },
      },
      endpoints: {
        openai: { url: modelUrl, api: 'openai-responses', key_env: 'MODEL_KEY' },
        anthropic: { url: modelUrl, api: 'anthropic-messages', key_env: 'MODEL_KEY' },
      },
      prices: { [DEFAULT_MODELS.openai]: PRICE, [DEFAULT_MODELS.anthropic]: PRICE },
      limits: { sessions: 6, sessions_per_repo: 6, open_pull_requests: 10_000 },
      host: { capacity: 3, min_free_mb: 1 },
      discovery: { every: `${TIMING.discoveryMs}ms` },
      recovery: {
        heartbeat_timeout: `${TIMING.heartbeatMs}ms`,
        host_timeout: `${TIMING.hostMs}ms`,
        checkpoint_every: `${TIMING.checkpointMs}ms`,
        backoff: `${TIMING.backoffMs}ms`,
      },
      listen: { webhooks: `${LOOPBACK}:${this.#ports.webhooks}`, api: `${LOOPBACK}:${this.#ports.api}` },
      temporal: { address: this.temporalAddress },
      store: { path: this.storePath },
      data_dir: this.dataDir(name),
    };
  }
}
