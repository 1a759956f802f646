import { randomUUID } from 'node:crypto';
import { glob, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { AGENTS } from '../../../core/agent-kinds.ts';
import { DEFAULT_EFFORT } from '../../../core/model.ts';
import { parseObject } from '../../gateway/json.ts';
import { runCommand } from '../../sandbox/run-command.ts';
import type { Command, Mount, OpenSandbox } from '../../sandbox/sandbox.ts';
import { unlessMissing } from '../../store/disk.ts';
import { type Addition, mountAdditions } from '../additions.ts';
import type { TurnRequest } from '../agent.ts';
import { conversationsOf, INSIDE, MODEL_IDLE_MS, PLACEHOLDER_KEY, READING_COMMAND } from '../launch.ts';
import type { Driver, Prepared } from '../protocol.ts';
import { findClaude } from './program.ts';
import { connectStream } from './stream.ts';

const STATE_FOLDER = AGENTS.claude.stateFolder;
/** It would name the conversations' folder after the workspace's path, which can differ from host to host. */
const PROJECT = 'workspace';

/** The others run at the provider, leave the workspace, wait for a person or start further turns. */
const TOOLS = 'Bash,Read,Edit,Write,Glob,Grep,NotebookEdit,Skill,Agent';
const MODEL_FAMILIES = ['haiku', 'sonnet', 'opus', 'fable'];
/** Its shell runs these, and the agent can write them. */
const STARTUP_FILES = ['.bashrc', '.bash_profile', '.bash_login', '.profile', '.zshrc', '.zshenv', '.zprofile'];
const SETTINGS = {
  attribution: { commit: '', pr: '' },
  includeGitInstructions: false,
  // A sub-agent's edits in a worktree of its own would be no part of the change.
  permissions: { deny: ['Agent(isolation:worktree)'], defaultMode: 'acceptEdits' },
  // Where a repository forbids skipping the questions, it would otherwise have a model answer them.
  disableAutoMode: 'disable',
};
/** Each would send its calls elsewhere than to the gateway. */
const CLOUDS = ['BEDROCK', 'VERTEX', 'FOUNDRY', 'MANTLE', 'ANTHROPIC_AWS', 'ANTHROPIC_GOOGLE_CLOUD', 'GATEWAY'];
/** So that a project's own code does not take the gateway for its model. */
const BEFORE_COMMANDS = 'unset ANTHROPIC_BASE_URL ANTHROPIC_API_KEY\n';

/** One is often a link to another. A linked folder could lead to a file that a challenge has not put back. */
const PRINT_EACH_ONCE = `for file; do
  if [ ! -f "$file" ] || [ -L "$(dirname "$file")" ] || [ "$file" -ef "$last" ]; then continue; fi
  head -c 262144 "$file"; echo; last=$file
done`;

export const claude: Driver = { commandIn, prepare, isInstalled: () => findClaude() !== undefined };

function commandIn(sandbox: OpenSandbox): Command {
  const host = findClaude();
  if (!host) throw new Error('it is not installed');
  const program: Mount = { host, inside: `${INSIDE}/claude/claude` };
  return {
    argv: [sandbox.pathOf(program)],
    mounts: [program],
    env: {
      CLAUDE_CONFIG_DIR: join(sandbox.home, STATE_FOLDER),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
    },
  };
}

async function prepare(request: TurnRequest): Promise<Prepared> {
  const { sandbox, settings, resultSchema } = request;
  const command = commandIn(sandbox);
  const state = join(sandbox.home, STATE_FOLDER);
  const [resumed, instructions, skills, plugins] = await Promise.all([
    resumable(request),
    readInstructions(request),
    mountAdditions(sandbox, 'skill', settings.skills),
    mountAdditions(sandbox, 'plugin', settings.plugins),
  ]);
  await Promise.all(plugins.map(checkPlugin));
  const id = resumed ?? randomUUID();
  const env = { ...command.env, ...variablesFor(request), CLAUDE_ENV_FILE: join(state, 'before-commands.sh') };
  return {
    argv: [
      ...command.argv,
      ...['--print', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
      ...['--replay-user-messages', '--json-schema', JSON.stringify({ ...resultSchema, $schema: undefined })],
      ...['--model', settings.model, '--tools', TOOLS],
      // Control's sandbox is enough. What it asks about all the same comes to Control, which allows it.
      ...['--permission-mode', 'bypassPermissions', '--permission-prompt-tool', 'stdio'],
      ...['--settings', join(state, 'control.json')],
      ...(settings.trustsRepo ? [] : ['--setting-sources', 'user']),
      ...plugins.flatMap(({ path }) => ['--plugin-dir', path]),
      ...[resumed ? '--resume' : '--session-id', id],
    ],
    mounts: [...command.mounts, ...[...skills, ...plugins].map(({ mount }) => mount)],
    env,
    files: {
      // Given by a flag, these outrank a repository's settings, whose `env` would outrank the process's.
      'control.json': JSON.stringify({ ...SETTINGS, env }),
      'CLAUDE.md': instructions,
      'before-commands.sh': BEFORE_COMMANDS,
    },
    links: await skillLinks(skills),
    removes: STARTUP_FILES,
    connect: (channel) => connectStream(channel, { id, resumed: resumed !== undefined }),
  };
}

function variablesFor({
  sandbox,
  settings: { model, extra_models = [], effort = DEFAULT_EFFORT },
}: TurnRequest): Record<string, string> {
  // Sub-agents and chores ask for a family, and the gateway allows only the listed models.
  const families = MODEL_FAMILIES.map((family) => [
    `ANTHROPIC_DEFAULT_${family.toUpperCase()}_MODEL`,
    [model, ...extra_models].find((each) => each.includes(family)) ?? model,
  ]);
  return {
    ...Object.fromEntries(families),
    ...Object.fromEntries(CLOUDS.map((cloud) => [`CLAUDE_CODE_USE_${cloud}`, '0'])),
    ANTHROPIC_BASE_URL: sandbox.gatewayUrl,
    ANTHROPIC_API_KEY: PLACEHOLDER_KEY,
    API_TIMEOUT_MS: String(MODEL_IDLE_MS),
    CLAUDE_STREAM_IDLE_TIMEOUT_MS: String(MODEL_IDLE_MS),
    CLAUDE_CODE_EFFORT_LEVEL: effort,
    // Its own limits are 2 and 10 minutes. The session's limits still apply.
    BASH_DEFAULT_TIMEOUT_MS: String(10 * 60_000),
    BASH_MAX_TIMEOUT_MS: String(24 * 3_600_000),
    CLAUDE_CODE_MAX_RETRIES: '2',
    CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
    CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP: '1',
    CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: '1',
    CLAUDE_CODE_PROJECT_DIR_NAME: PROJECT,
    // A memory would carry instructions to its next turn, and a task in the background would start one.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    CLAUDE_CODE_DISABLE_BUNDLED_SKILLS: '1',
    ENABLE_TOOL_SEARCH: 'false',
    // As root, it otherwise refuses to skip its questions.
    IS_SANDBOX: '1',
  };
}

/** The conversation's id, if its file holds a message. Read inside the sandbox, as the agent can plant links. */
async function resumable({ sandbox, conversation, signal }: TurnRequest): Promise<string | undefined> {
  if (conversation === undefined) return undefined;
  const file = join(sandbox.home, conversationsOf('claude'), PROJECT, `${conversation}.jsonl`);
  const argv = ['/bin/sh', '-c', `[ -f "$1" ] && grep -q '"type":"user".*}$' "$1"`, 'sh', file];
  return (await runCommand(sandbox, argv, { ...READING_COMMAND, signal })).exitCode === 0 ? conversation : undefined;
}

/** It reads a repository's instructions only together with its settings, and AGENTS.md only if there is no other. */
async function readInstructions({ sandbox, settings, signal }: TurnRequest): Promise<string> {
  const files = settings.trustsRepo ? ['AGENTS.md'] : ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
  const { output } = await runCommand(sandbox, ['/bin/sh', '-c', PRINT_EACH_ONCE, 'sh', ...files], {
    ...READING_COMMAND,
    signal,
  });
  return output.trim() && `# The repository's instructions\n\n${output}`;
}

/** It names a skill after its folder, and does not look for one further down. */
async function skillLinks(skills: Addition[]): Promise<Record<string, string>> {
  const links: Record<string, string> = {};
  for (const { host, path } of skills) {
    for await (const file of glob('**/SKILL.md', { cwd: host, exclude: ['**/node_modules'] })) {
      const folder = join(path, dirname(file));
      links[`${STATE_FOLDER}/skills/${basename(folder)}`] ??= folder;
    }
  }
  return links;
}

/** It would go on without a plugin whose manifest it cannot read. A plugin need not have one. */
async function checkPlugin({ host }: Addition): Promise<void> {
  const manifest = await unlessMissing(readFile(join(host, '.claude-plugin/plugin.json'), 'utf8'));
  if (manifest !== undefined && typeof parseObject(manifest)?.name !== 'string')
    throw new Error(`the plugin ${host} has a .claude-plugin/plugin.json that is not JSON with a name`);
}
