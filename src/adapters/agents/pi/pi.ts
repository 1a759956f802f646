import { randomUUID } from 'node:crypto';
import { readFile, realpath } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ModelApi } from '../../../core/model.ts';
import type { Box, Mount } from '../../sandbox/sandbox.ts';
import type { Agent, TurnRequest } from '../agent.ts';
import { type Command, INSIDE, type Launch, MODEL_IDLE_MS, PLACEHOLDER_KEY, probe, SESSIONS } from '../launch.ts';
import { packageFolder } from '../package-folder.ts';
import { startTurn } from '../turn.ts';
import { catalogueFields } from './catalogue.ts';
import { connectRpc } from './rpc.ts';

const PACKAGE = '@earendil-works/pi-coding-agent';

/** What Pi's bundle loads from outside itself: the extension loader, the image resizer and the script engine. */
const UNBUNDLED = ['jiti', '@silvia-odwyer/photon-node', 'quickjs-wasi'];

const STATE_FOLDER = '.pi-agent';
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

export const pi: Agent = {
  conversationPaths: [`${STATE_FOLDER}/${SESSIONS}`],
  startTurn: (request) => startTurn({ name: 'Pi', plan, connect: connectRpc }, request),
  problem: (box) => probe('Pi', box, commandIn),
};

function commandIn(box: Box, nodeFlags: string[] = []): Command {
  const mountOf = (name: string, from?: string): Mount => ({
    host: packageFolder(name, from),
    inside: `${INSIDE}/pi/node_modules/${name}`,
  });
  const install = mountOf(PACKAGE);
  return {
    argv: [process.execPath, ...nodeFlags, join(box.pathOf(install), 'dist/bundle/cli.js')],
    mounts: [install, ...UNBUNDLED.map((name) => mountOf(name, install.host))],
    // Offline also keeps the `find` and `grep` tools from downloading the programs they lack.
    env: { PI_CODING_AGENT_DIR: join(box.home, STATE_FOLDER), PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1' },
  };
}

async function plan(request: TurnRequest): Promise<Launch> {
  const { box, settings, resultSchema } = request;
  const state = join(box.home, STATE_FOLDER);
  const sessions = join(state, SESSIONS);
  const id = request.conversation ?? randomUUID();
  const extensions = await Promise.all(settings.extensions.map((path, index) => mountExtension(box, path, index)));
  const command = commandIn(box, ['--import', pathToFileURL(join(state, 'adopt-sessions.mjs')).href]);
  const inside = (name: string): Promise<string> => readFile(join(import.meta.dirname, 'inside', name), 'utf8');
  return {
    argv: [
      ...command.argv,
      ...['--mode', 'rpc', '--offline', '--no-approve', '--no-extensions'],
      ...['--provider', PROVIDER, '--model', settings.model],
      ...['--session-dir', sessions, '--session-id', id],
      ...[join(state, 'submit-result.mjs'), ...extensions.map(({ path }) => path)].flatMap((path) => ['-e', path]),
    ],
    mounts: [...command.mounts, ...extensions.map(({ mount }) => mount)],
    env: command.env,
    stateFolder: STATE_FOLDER,
    files: {
      'settings.json': JSON.stringify(SETTINGS),
      'models.json': JSON.stringify({ providers: { [PROVIDER]: await providerFor(request) } }),
      'turn.json': JSON.stringify({ workspace: box.workspace, sessions, id, resultSchema }),
      'submit-result.mjs': await inside('submit-result.mjs'),
      'adopt-sessions.mjs': await inside('adopt-sessions.mjs'),
    },
  };
}

async function providerFor({ box, settings }: TurnRequest): Promise<object> {
  const { api, path } = APIS[settings.api];
  return {
    api,
    baseUrl: `${box.gatewayUrl}${path}`,
    apiKey: PLACEHOLDER_KEY,
    // Names the conversation, so that an endpoint with replicas can route it to its prompt cache.
    compat: { sendSessionAffinityHeaders: true },
    models: [{ id: settings.model, ...(await catalogueFields(packageFolder(PACKAGE), settings.model, api)) }],
  };
}

/** An extension installed from npm comes with the `node_modules` around it, where its dependencies are. */
async function mountExtension(box: Box, listed: string, index: number): Promise<{ mount: Mount; path: string }> {
  const path = await realpath(listed).catch((cause) => {
    throw new Error(`the extension ${listed} cannot be read (${cause.code})`, { cause });
  });
  const host = /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? path;
  const mount = { host, inside: `${INSIDE}/extensions/${index}/${basename(host)}` };
  return { mount, path: join(box.pathOf(mount), relative(host, path)) };
}
