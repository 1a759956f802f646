import { appendFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { type EmbeddedTemporal, startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';
import { freePorts, LOOPBACK } from '../../adapters/temporal/free-port.ts';
import { identify, terminate } from '../../adapters/temporal/process-identity.ts';
import { ControlProcess } from '../control-process.ts';
import { PRICE, REPO, SECRETS, TIMING } from './setting.ts';

export const WORKERS = ['worker-1', 'worker-2'] as const;
export type Member = (typeof WORKERS)[number] | 'serve';

export interface Site {
  dir: string;
  githubUrl: string;
  modelUrl: string;
}

/** Temporal, one `serve` and two workers, each a process that can be killed. */
export class Cluster {
  readonly crashes: string[] = [];
  readonly #site: Site;
  readonly #ports: Ports;
  readonly #members = new Map<Member, ControlProcess>();
  readonly #killed = new Set<ControlProcess>();
  #temporal: Promise<EmbeddedTemporal> | undefined;
  #closed = false;

  private constructor(site: Site, ports: Ports) {
    this.#site = site;
    this.#ports = ports;
  }

  static async create(site: Site): Promise<Cluster> {
    for (const folder of ['logs', 'tmp']) await mkdir(join(site.dir, folder));
    const cluster = new Cluster(site, await choosePorts());
    for (const member of [...WORKERS, 'serve'] as const) {
      await writeFile(join(site.dir, `${member}.yaml`), stringify(cluster.#config(member)));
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
    return join(this.#site.dir, 'store');
  }

  dataDir(member: Member): string {
    return join(this.#site.dir, member);
  }

  /** A worker keeps its host name for as long as its disk. */
  hostOf(member: Member): string | undefined {
    return this.#members.get(member)?.host;
  }

  async startTemporal(): Promise<void> {
    this.#assertOpen();
    this.#temporal = startEmbeddedTemporal({
      dataDir: this.#site.dir,
      port: this.#ports.temporal,
      ui: false,
    });
    await this.#temporal;
  }

  async killTemporal(): Promise<void> {
    if (!this.#temporal) return;
    const server = await identify((await this.#temporal).pid);
    process.kill(server.pid, 'SIGKILL');
    await terminate(server, 0);
  }

  async start(member: Member): Promise<void> {
    this.#assertOpen();
    const { dir } = this.#site;
    const control = new ControlProcess({
      role: member === 'serve' ? 'serve' : 'worker',
      configFile: join(dir, `${member}.yaml`),
      // What a killed process leaves in its temp folder goes when the drill's folder does.
      env: { ...SECRETS, TMPDIR: join(dir, 'tmp') },
      onLine: (line) => this.#closed || appendFileSync(join(dir, 'logs', `${member}.log`), `${line}\n`),
    });
    this.#members.set(member, control);
    void control.exited.then(
      (code) => this.#killed.has(control) || this.crashes.push(`${member} (${code ?? 'signal'})`),
    );
    await control.ready;
  }

  async kill(member: Member): Promise<void> {
    const control = this.#members.get(member);
    if (control) this.#killed.add(control);
    await control?.kill();
  }

  signal(member: Member, signal: NodeJS.Signals): void {
    this.#members.get(member)?.signal(signal);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#members.keys()].map((member) => this.kill(member)));
    // One that failed to start has stopped itself.
    await (await this.#temporal?.catch(() => undefined))?.stop();
  }

  #assertOpen(): void {
    if (this.#closed) throw new Error('The drill is over.');
  }

  #config(member: Member): object {
    const { githubUrl, modelUrl } = this.#site;
    return {
      repos: [REPO],
      pull_requests: { gather: '500ms', checks_grace: '1s' },
      github: { api_url: githubUrl },
      endpoints: { openai: { url: modelUrl, api: 'openai-responses', key_env: 'MODEL_KEY' } },
      prices: { 'gpt-5.5': PRICE },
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
      data_dir: this.dataDir(member),
    };
  }
}

type Ports = Record<'temporal' | 'webhooks' | 'api', number>;

async function choosePorts(): Promise<Ports> {
  const [temporal = 0, webhooks = 0, api = 0] = await freePorts(3);
  return { temporal, webhooks, api };
}
