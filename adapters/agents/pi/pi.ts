import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AGENTS } from '../../../core/agent-kinds.ts';
import { DEFAULT_EFFORT } from '../../../core/model.ts';
import type { Command, Mount, OpenSandbox } from '../../sandbox/sandbox.ts';
import { mountAdditions } from '../additions.ts';
import type { TurnRequest } from '../agent.ts';
import { conversationsOf, INSIDE, MODEL_IDLE_MS } from '../launch.ts';
import type { Driver, Prepared } from '../protocol.ts';
import { providerFor } from './models.ts';
import { PACKAGE, packagesOfBundle, packagesOfLibrary } from './packages.ts';
import { connectRpc, mayBeWoken } from './rpc.ts';

const STATE_FOLDER = AGENTS.pi.stateFolder;
const PROVIDER = 'gateway';

const SETTINGS = {
  cacheWarming: 'off',
  steeringMode: 'all',
  transport: 'sse',
  httpIdleTimeoutMs: MODEL_IDLE_MS,
  retry: { maxRetries: 2, baseDelayMs: 250 },
};

/** Without these, Pi also looks for such things in its home and the repository. What is named by a flag still loads. */
const ONLY_LISTED = ['--no-approve', '--no-extensions', '--no-skills', '--no-prompt-templates', '--no-themes'];

export const pi: Driver = { commandIn, prepare };

function commandIn(sandbox: OpenSandbox, nodeFlags: string[] = [], packages = packagesOfBundle()): Command {
  const mountOf = (name: string, host = ''): Mount => ({ host, inside: `${INSIDE}/pi/node_modules/${name}` });
  const install = mountOf(PACKAGE, packages.get(PACKAGE));
  return {
    argv: [process.execPath, ...nodeFlags, join(sandbox.pathOf(install), 'dist/bundle/cli.js')],
    mounts: [...packages].map(([name, host]) => mountOf(name, host)),
    // Offline also keeps the `find` and `grep` tools from downloading the programs they lack.
    env: { PI_CODING_AGENT_DIR: join(sandbox.home, STATE_FOLDER), PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1' },
  };
}

async function prepare(request: TurnRequest): Promise<Prepared> {
  const { sandbox, settings, resultSchema } = request;
  const state = join(sandbox.home, STATE_FOLDER);
  const sessions = join(sandbox.home, conversationsOf('pi'));
  const id = request.conversation ?? randomUUID();
  const mayWait = mayBeWoken(settings);
  const effort = settings.effort ?? DEFAULT_EFFORT;
  const turn = { workspace: sandbox.workspace, sessions, id, resultSchema, mayWait };
  const extensions = await mountAdditions(sandbox, 'extension', settings.extensions);
  const skills = await mountAdditions(sandbox, 'skill', settings.skills);
  const preload = ['--import', pathToFileURL(join(state, 'adopt-sessions.mjs')).href];
  const command = commandIn(sandbox, preload, mayWait ? packagesOfLibrary() : packagesOfBundle());
  const own = ['submit-result.mjs', ...(mayWait ? ['lost-teammates.mjs'] : [])].map((name) => join(state, name));
  const inside = (name: string): Promise<string> => readFile(join(import.meta.dirname, 'inside', name), 'utf8');
  return {
    argv: [
      ...command.argv,
      ...['--mode', 'rpc', '--offline', ...(settings.trustsRepo ? ['--approve'] : ONLY_LISTED)],
      ...['--provider', PROVIDER, '--model', settings.model, '--thinking', effort],
      ...['--session-dir', sessions, '--session-id', id],
      ...[...own, ...extensions.map(({ path }) => path)].flatMap((path) => ['-e', path]),
      ...skills.flatMap(({ path }) => ['--skill', path]),
    ],
    mounts: [...command.mounts, ...[...extensions, ...skills].map(({ mount }) => mount)],
    env: command.env,
    files: {
      // The defaults are for a teammate that an extension starts.
      'settings.json': JSON.stringify({
        ...SETTINGS,
        defaultProvider: PROVIDER,
        defaultModel: settings.model,
        defaultThinkingLevel: effort,
      }),
      'models.json': JSON.stringify({ providers: { [PROVIDER]: await providerFor(request) } }),
      'turn.json': JSON.stringify(turn),
      'submit-result.mjs': await inside('submit-result.mjs'),
      'adopt-sessions.mjs': await inside('adopt-sessions.mjs'),
      'lost-teammates.mjs': await inside('lost-teammates.mjs'),
    },
    connect: (channel) => connectRpc(channel, request),
  };
}
