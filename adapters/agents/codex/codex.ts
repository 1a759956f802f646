import { join } from 'node:path';
import { flattenObject } from 'es-toolkit';
import { stringify } from 'smol-toml';
import { AGENTS } from '../../../core/agent-kinds.ts';
import { DEFAULT_EFFORT, EFFORTS, type Effort } from '../../../core/model.ts';
import { runCommand } from '../../sandbox/run-command.ts';
import type { Command, Mount, OpenSandbox } from '../../sandbox/sandbox.ts';
import { mountAdditions } from '../additions.ts';
import type { AgentSettings, TurnRequest } from '../agent.ts';
import { type Listing, listingsOf } from '../catalogue.ts';
import { conversationsOf, INSIDE, MODEL_IDLE_MS, SHORT_COMMAND } from '../launch.ts';
import { packageFolder } from '../package-folder.ts';
import type { Driver, Prepared } from '../protocol.ts';
import { connectAppServer } from './app-server.ts';
import { mountPlugins } from './plugins.ts';
import { startReview } from './review.ts';

const STATE_FOLDER = AGENTS.codex.stateFolder;

const FEATURES_OFF = [
  // These reach for the network, or leave a process behind.
  'plugins',
  'remote_plugin',
  'apps',
  'daemon_auto_start',
  'daemon_updates',
  'in_app_updates',
  'api_key_model_discovery',
  'skill_mcp_dependency_install',
  'unbounded_connection_retries',
  // The gateway refuses a more expensive service tier, which some models ask for by default, and hosted tools.
  'fast_mode',
  'ultrafast_mode',
  'image_generation',
  // A goal starts further turns by itself.
  'goals',
  // A snapshot runs the start-up files in the home, which the agent can write.
  'shell_snapshot',
];

export const codex: Driver = { commandIn, prepare, startReview };

/** The native program, which finds its `rg` and its code-mode host beside itself. */
function commandIn(sandbox: OpenSandbox): Command {
  const native = packageFolder(`@openai/codex-${process.platform}-${process.arch}`, packageFolder('@openai/codex'));
  const cpu = process.arch === 'arm64' ? 'aarch64' : 'x86_64';
  const system = process.platform === 'darwin' ? 'apple-darwin' : 'unknown-linux-musl';
  const install: Mount = { host: join(native, 'vendor', `${cpu}-${system}`), inside: `${INSIDE}/codex` };
  return {
    argv: [join(sandbox.pathOf(install), 'bin/codex')],
    mounts: [install],
    env: { CODEX_HOME: join(sandbox.home, STATE_FOLDER), NO_COLOR: '1' },
  };
}

async function prepare(request: TurnRequest): Promise<Prepared> {
  const { sandbox, settings } = request;
  const listing = (await listingsOf(settings.model)).find(({ provider }) => provider === 'openai');
  const effort = effortFor(settings, listing);
  if (request.conversation !== undefined) await changeModel(request, request.conversation);
  const command = commandIn(sandbox);
  const state = join(sandbox.home, STATE_FOLDER);
  const plugins = await mountPlugins(state, settings.plugins);
  const skills = await mountAdditions(sandbox, 'skill', settings.skills);
  const fixed = {
    model: settings.model,
    ...(effort && { model_reasoning_effort: effort }),
    model_provider: 'gateway',
    model_providers: {
      gateway: {
        name: 'gateway',
        base_url: `${sandbox.gatewayUrl}/v1`,
        wire_api: 'responses',
        request_max_retries: 0,
        stream_max_retries: 2,
        stream_idle_timeout_ms: MODEL_IDLE_MS,
      },
    },
    // Control's sandbox is enough. Codex's own would block `git commit`.
    approval_policy: 'never',
    sandbox_mode: 'danger-full-access',
    // Commands get the sandbox's PATH and variables, as set-up and verification do.
    allow_login_shell: false,
    shell_environment_policy: { inherit: 'all', ignore_default_excludes: true },
    web_search: 'disabled',
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: { exporter: 'none', trace_exporter: 'none', metrics_exporter: 'none' },
    features: Object.fromEntries(FEATURES_OFF.map((feature) => [feature, false])),
    sqlite_home: state,
    experimental_thread_store: { type: 'local' },
  };
  const config = {
    ...fixed,
    skills: { bundled: { enabled: false } },
    plugins: Object.fromEntries(plugins.map(({ id }) => [id, { enabled: true }])),
    ...(settings.trustsRepo && { projects: { [sandbox.workspace]: { trust_level: 'trusted' } } }),
  };
  return {
    // A repository's config.toml outranks ours, though not the command line, and may be meant for another version.
    argv: [...command.argv, 'app-server', ...(settings.trustsRepo ? asFlags(fixed) : ['--strict-config'])],
    mounts: [...command.mounts, ...[...plugins, ...skills].map(({ mount }) => mount)],
    env: command.env,
    files: { 'config.toml': stringify(config) },
    links: Object.fromEntries(skills.map(({ path }, index) => [`.agents/skills/${index}`, path])),
    connect: (channel) => connectAppServer(channel, request, settings.outputSchema ?? listing !== undefined),
  };
}

async function changeModel({ sandbox, settings, signal }: TurnRequest, conversation: string): Promise<void> {
  const programs: Mount = { host: join(import.meta.dirname, 'inside'), inside: `${INSIDE}/programs` };
  const folder = join(sandbox.home, conversationsOf('codex'));
  const argv = [
    process.execPath,
    join(sandbox.pathOf(programs), 'change-model.mjs'),
    folder,
    conversation,
    settings.model,
  ];
  // A file that cannot be changed cannot be resumed either, and Codex then starts afresh.
  await runCommand(sandbox, argv, { ...SHORT_COMMAND, mounts: [programs], env: { NODE_OPTIONS: '' }, signal });
}

/** Codex sends it as it is, and an endpoint refuses one that the model does not have. */
function effortFor({ effort }: AgentSettings, listing: Listing | undefined): Effort | undefined {
  if (!listing) return effort;
  if (!listing.reasoning) return undefined;
  const upToWanted = EFFORTS.slice(0, EFFORTS.indexOf(effort ?? DEFAULT_EFFORT) + 1);
  return upToWanted.findLast((each) => listing.thinkingLevelMap?.[each]) ?? effort ?? DEFAULT_EFFORT;
}

function asFlags(config: object): string[] {
  return Object.entries(flattenObject(config)).flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`]);
}
