import { z } from 'zod';
import { DEFAULT_KIND } from '../core/agent-kinds.ts';
import { sameName } from '../core/names.ts';
import { MAX_QUEUE } from '../core/queue/state.ts';
import { agentContradictions, agentSettings } from './agent-settings.ts';
import { budget, price } from './budget-settings.ts';
import {
  addIssues,
  allowedHost,
  type Contradictions,
  count,
  duration,
  envName,
  httpUrl,
  named,
  oneOf,
  port,
  repoName,
  section,
  text,
  timerDuration,
} from './fields.ts';
import { presetContradictions, presets } from './graph.ts';
import { integrationContradictions, receiver, source } from './integrations.ts';
import { providerContradictions, providersSchema } from './providers.ts';
import { registry, registryContradictions } from './registries.ts';

const listenAddress = z
  .string({ error: 'expected HOST:PORT' })
  .regex(/^.+:\d{1,5}$/, 'expected HOST:PORT')
  .transform((address) => {
    const colon = address.lastIndexOf(':');
    return { host: address.slice(0, colon).replace(/^\[|\]$/g, ''), port: Number(address.slice(colon + 1)) };
  })
  .refine((address) => address.port <= 65_535, 'the port must be at most 65535');

const tls = section({
  ca_file: text.optional(),
  cert_file: text.optional(),
  key_file: text.optional(),
  server_name: text.optional(),
});

const s3 = section({
  bucket: text,
  prefix: z.string().default(''),
  region: text.optional(),
  endpoint: httpUrl.optional(),
});

const shape = section({
  repos: z.array(repoName, { error: 'expected a list of repositories, such as [acme/shop]' }).min(1),
  trusted_repos: z.array(repoName, { error: 'expected a list of repositories, such as [acme/shop]' }).default([]),
  submodule_repos: z.array(repoName, { error: 'expected a list of repositories, such as [acme/lib]' }).default([]),
  github: section({
    api_url: httpUrl.default('https://api.github.com'),
    app_id: z.coerce.number({ error: 'expected a number' }).pipe(count).optional(),
    private_key_file: text.optional(),
    token_file: text.optional(),
    webhook_secret_file: text.optional(),
    trusted_bots: z.array(text.toLowerCase()).default([]),
  }).prefault({}),
  ...agentSettings,
  ...presets,
  providers: providersSchema,
  prices: z.record(text, price).default({}),
  labels: section({
    trigger: text.default('agent'),
    needs_you: text.default('control:needs-you'),
    priority_high: text.default('priority:high'),
    priority_low: text.default('priority:low'),
  }).prefault({}),
  limits: section({
    sessions: count.default(4),
    sessions_per_repo: count.default(2),
    open_pull_requests: count.default(10),
    queue: count.max(MAX_QUEUE, `must be at most ${MAX_QUEUE}`).default(MAX_QUEUE),
  }).prefault({}),
  budget,
  pull_requests: section({
    gather: timerDuration.prefault('5s'),
    checks_grace: timerDuration.prefault('30s'),
    checks_deadline: timerDuration.prefault('2h'),
  }).prefault({}),
  discovery: section({ every: timerDuration.prefault('60s') }).prefault({}),
  sandbox: section({
    driver: oneOf(['bubblewrap', 'none']).default('bubblewrap'),
    allow_hosts: z.array(allowedHost).default([]),
    effect_hosts: z.array(allowedHost).default([]),
    read_paths: z.array(text).default([]),
    env: z.record(envName, z.union([z.string(), z.number(), z.boolean()]).transform(String)).default({}),
    limits: section({
      memory_mb: count.optional(),
      tmp_mb: count.optional(),
      disk_mb: count.optional(),
      processes: count.optional(),
    }).prefault({}),
    user_namespaces: z.boolean().default(false),
  }).prefault({}),
  registries: named(registry).prefault({}),
  ca_file: text.optional(),
  commits: section({
    name: text.regex(/^[^<>\n]+$/, 'expected a name on one line, without "<" or ">"').optional(),
    email: text.regex(/^[^\s<>@]+@[^\s<>@]+$/, 'expected an address, such as control@example.com').optional(),
    signing_key_file: text.optional(),
  }).prefault({}),
  listen: section({
    webhooks: listenAddress.prefault('127.0.0.1:7410'),
    api: listenAddress.prefault('127.0.0.1:7411'),
  }).prefault({}),
  api: section({
    token_file: text.optional(),
    hosts: z.array(allowedHost).default([]),
  }).prefault({}),
  notify: named(receiver).prefault({}),
  sources: named(source).prefault({}),
  temporal: section({
    port: port.default(7233),
    ui: z.boolean().default(true),
    ui_port: port.default(8233),
    ui_url: httpUrl.optional(),
    address: text.optional(),
    namespace: text.default('default'),
    tls: z.preprocess((value) => (value === true ? {} : value === false ? undefined : value), tls.optional()),
    api_key_env: envName.optional(),
    api_key_file: text.optional(),
  }).prefault({}),
  store: section({
    path: text.refine((path) => !/^\w+:\/\//.test(path), 'expected a folder; a bucket goes in store.s3').optional(),
    s3: s3.optional(),
  }).prefault({}),
  host: section({
    capacity: count.optional(),
    install_cache_mb: count.default(10_240),
    min_free_mb: z.int().min(0).default(1024),
  }).prefault({}),
  recovery: section({
    heartbeat_timeout: timerDuration.prefault('10s'),
    host_timeout: timerDuration.prefault('60s'),
    checkpoint_every: timerDuration.prefault('30s'),
    stall_after: timerDuration.prefault('15m'),
    quiet_period: timerDuration.prefault('5m'),
    backoff: timerDuration.prefault('2s'),
  }).prefault({}),
  retention: section({
    workspaces: duration.prefault('7d'),
    files: duration.prefault('30d'),
  }).prefault({}),
  data_dir: text.default('.control'),
});

export function* contradictions(config: z.output<typeof shape>): Contradictions {
  const { github, labels, store, temporal } = config;
  yield* agentContradictions(config);
  yield* presetContradictions(config);
  for (const repo of config.trusted_repos) {
    if (!config.repos.some((served) => sameName(served, repo))) yield ['trusted_repos', `${repo} is not among repos`];
  }
  yield* providerContradictions(config);
  yield* registryContradictions(config);
  if (!github.app_id !== !github.private_key_file) yield ['github', 'an App needs both app_id and private_key_file'];
  if (store.path && store.s3) yield ['store', 'give path or s3, not both'];
  if (!temporal.tls?.cert_file !== !temporal.tls?.key_file) yield ['temporal/tls', 'give cert_file with key_file'];
  if (!temporal.address && temporal.namespace !== 'default') {
    yield ['temporal/namespace', 'the embedded Temporal has only "default"; set temporal.address to use another'];
  }
  // Control sets the needs-you label itself, and its own writes must never start a run.
  if (`${labels.needs_you}:`.toLowerCase().startsWith(`${labels.trigger}:`.toLowerCase())) {
    yield ['labels/needs_you', 'must not be labels.trigger or start with it'];
  }
  yield* integrationContradictions(config);
}

export const controlSchema = shape.transform((config, context) => {
  addIssues(context, contradictions(config));
  const [firstAgent = DEFAULT_KIND] = Object.keys(config.agents);
  return {
    ...config,
    default_agent: config.default_agent ?? (config.agents[DEFAULT_KIND] ? DEFAULT_KIND : firstAgent),
  };
});

/** The operator's settings. */
export type Config = z.output<typeof controlSchema>;
