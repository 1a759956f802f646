import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { union } from 'es-toolkit';
import { AGENTS } from '../../../core/agent-kinds.ts';
import type { ModelApi } from '../../../core/model.ts';
import type { Command, Mount, OpenSandbox } from '../../sandbox/sandbox.ts';
import { mountAdditions } from '../additions.ts';
import type { TurnRequest } from '../agent.ts';
import { conversationsOf, INSIDE, type Launch, MODEL_IDLE_MS, PLACEHOLDER_KEY } from '../launch.ts';
import { packageFolder } from '../package-folder.ts';
import type { Driver } from '../protocol.ts';
import { catalogueFields } from './catalogue.ts';
import { connectRpc, mayBeWoken } from './rpc.ts';

const PACKAGE = '@earendil-works/pi-coding-agent';

/** What Pi's bundle loads from outside itself: the extension loader, the image resizer and the script engine. */
const UNBUNDLED = ['jiti', '@silvia-odwyer/photon-node', 'quickjs-wasi'];

const STATE_FOLDER = AGENTS.pi.stateFolder;
const PROVIDER = 'gateway';

/** Anthropic's client adds the `/v1` itself. */
const APIS: Record<ModelApi, { api: string; path: string }> = {
  'openai-responses': { api: 'openai-responses', path: '/v1' },
  'openai-chat': { api: 'openai-completions', path: '/v1' },
  'anthropic-messages': { api: 'anthropic-messages', path: '' },
};

const SETTINGS = {
  cacheWarming: 'off',
  steeringMode: 'all',
  transport: 'sse',
  httpIdleTimeoutMs: MODEL_IDLE_MS,
  retry: { maxRetries: 2, baseDelayMs: 250 },
};

/** Without these, Pi also looks for such things in its home and the repository. What is named by a flag still loads. */
const ONLY_LISTED = ['--no-approve', '--no-extensions', '--no-skills', '--no-prompt-templates', '--no-themes'];

export const pi: Driver = { commandIn, prepare, connect: connectRpc };

function commandIn(sandbox: OpenSandbox, nodeFlags: string[] = []): Command {
  const mountOf = (name: string, from?: string): Mount => ({
    host: packageFolder(name, from),
    inside: `${INSIDE}/pi/node_modules/${name}`,
  });
  const install = mountOf(PACKAGE);
  return {
    argv: [process.execPath, ...nodeFlags, join(sandbox.pathOf(install), 'dist/bundle/cli.js')],
    mounts: [install, ...UNBUNDLED.map((name) => mountOf(name, install.host))],
    // Offline also keeps the `find` and `grep` tools from downloading the programs they lack.
    env: { PI_CODING_AGENT_DIR: join(sandbox.home, STATE_FOLDER), PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1' },
  };
}

async function prepare(request: TurnRequest): Promise<Launch> {
  const { sandbox, settings, resultSchema } = request;
  const state = join(sandbox.home, STATE_FOLDER);
  const sessions = join(sandbox.home, conversationsOf('pi'));
  const id = request.conversation ?? randomUUID();
  const turn = { workspace: sandbox.workspace, sessions, id, resultSchema, mayWait: mayBeWoken(settings) };
  const extensions = await mountAdditions(sandbox, 'extension', settings.extensions);
  const skills = await mountAdditions(sandbox, 'skill', settings.skills);
  const command = commandIn(sandbox, ['--import', pathToFileURL(join(state, 'adopt-sessions.mjs')).href]);
  const inside = (name: string): Promise<string> => readFile(join(import.meta.dirname, 'inside', name), 'utf8');
  return {
    argv: [
      ...command.argv,
      ...['--mode', 'rpc', '--offline', ...(settings.trustsRepo ? ['--approve'] : ONLY_LISTED)],
      ...['--provider', PROVIDER, '--model', settings.model],
      ...['--session-dir', sessions, '--session-id', id],
      ...[join(state, 'submit-result.mjs'), ...extensions.map(({ path }) => path)].flatMap((path) => ['-e', path]),
      ...skills.flatMap(({ path }) => ['--skill', path]),
    ],
    mounts: [...command.mounts, ...[...extensions, ...skills].map(({ mount }) => mount)],
    env: command.env,
    files: {
      // The defaults are for a teammate that an extension starts.
      'settings.json': JSON.stringify({ ...SETTINGS, defaultProvider: PROVIDER, defaultModel: settings.model }),
      'models.json': JSON.stringify({ providers: { [PROVIDER]: await providerFor(request) } }),
      'turn.json': JSON.stringify(turn),
      'submit-result.mjs': await inside('submit-result.mjs'),
      'adopt-sessions.mjs': await inside('adopt-sessions.mjs'),
    },
  };
}

async function providerFor({ sandbox, settings, images }: TurnRequest): Promise<object> {
  const { api, path } = APIS[settings.api];
  const ids = union([settings.model], settings.extra_models ?? []);
  // Pi would drop them for a model that it does not know. If that takes none, its endpoint says so.
  const input = images?.(false).length ? ['text', 'image'] : undefined;
  return {
    api,
    baseUrl: `${sandbox.gatewayUrl}${path}`,
    apiKey: PLACEHOLDER_KEY,
    // Names the conversation, so that an endpoint with replicas can route it to its prompt cache.
    compat: { sendSessionAffinityHeaders: true },
    models: await Promise.all(ids.map(async (id) => ({ id, input, ...(await catalogueFields(id, api)) }))),
  };
}
