import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AGENTS, type AgentKind } from '../../core/agent-kinds.ts';
import { stoppedAt } from '../../core/wording/limits.ts';
import { type CommandResult, runCommand } from '../sandbox/run-command.ts';
import type { Command, Mount, OpenSandbox, SandboxProcess } from '../sandbox/sandbox.ts';
import type { TurnRequest } from './agent.ts';

/** Where the agents' programs and configuration are mounted. */
export const INSIDE = '/opt/agent';

/** The gateway replaces it. */
export const PLACEHOLDER_KEY = 'placeholder';

/** A model may reason in silence for minutes. Noticing a stall is the caller's job. */
export const MODEL_IDLE_MS = 600_000;

export const SHORT_COMMAND = { timeoutMs: 60_000, maxOutputBytes: 1000 };
/** For one whose output is wanted whole. */
export const READING_COMMAND = { ...SHORT_COMMAND, maxOutputBytes: 1024 * 1024 };

export interface Launch extends Command {
  /** The configuration in its state folder, by file name. */
  files: Record<string, string>;
  /** Links to make, by their path in the home, to folders as a process inside names them. */
  links?: Record<string, string>;
  /** Further paths in the home that it loads. */
  removes?: string[];
}

/**
 * Agents need their state folder writable, and load settings, hooks and instructions from it. So each turn begins
 * by emptying it of all but the conversations. That happens inside the sandbox, where a planted link cannot reach the host.
 * `~/.agents` holds skills, which agents load too, and `~/.pi` the state of teams whose members are dead.
 */
const RESET = `
set -e
home=$1 state=$1/$2 conversations=$3 config=$4
shift 4
real_folder() {
  if [ -d "$1" ] && [ ! -L "$1" ]; then chmod u+rwX "$1"; else rm -f "$1"; mkdir "$1"; fi
}
remove() {
  if [ -d "$1" ] && [ ! -L "$1" ]; then chmod -R u+rwX "$1"; fi
  rm -rf "$1"
}
make_room() {
  place=$home rest=$1
  while [ "$rest" != "\${rest#*/}" ]; do
    place=$place/\${rest%%/*} rest=\${rest#*/}
    real_folder "$place"
  done
  remove "$place/$rest"
}
remove "$home/.agents"
remove "$home/.pi"
real_folder "$state"
chmod -R u+rwX "$state"
find "$state" -mindepth 1 -maxdepth 1 ! '(' -name "$conversations" -type d ')' -exec rm -rf {} +
while [ $# -gt 0 ]; do
  make_room "$3"
  case $1 in link) ln -s "$2" "$home/$3" ;; copy) cp "$2" "$home/$3" ;; esac
  shift 3
done
cp "$config"/own/* "$state"
`;

/** The folder in the home that holds an agent's conversations. */
export function conversationsOf(kind: AgentKind): string {
  return `${AGENTS[kind].stateFolder}/${AGENTS[kind].conversationFolder}`;
}

export async function launch(
  { sandbox, spawn = async (...given) => sandbox.spawn(...given), scratch, settings, signal }: TurnRequest,
  setup: Launch,
): Promise<SandboxProcess> {
  const config: Mount = { host: join(scratch, `${settings.kind}-config`), inside: `${INSIDE}/config` };
  const own = join(config.host, 'own');
  await mkdir(own, { recursive: true });
  await Promise.all(Object.entries(setup.files).map(([name, text]) => writeFile(join(own, name), text)));
  const copies = await Promise.all(
    Object.entries(settings.files ?? {}).map(async ([place, source], index) => {
      await copyFile(source, join(config.host, String(index))).catch((cause) => {
        throw new Error(`the file ${source} cannot be read (${cause.code})`, { cause });
      });
      return ['copy', join(sandbox.pathOf(config), String(index)), place];
    }),
  );
  const links = Object.entries(setup.links ?? {}).map(([place, folder]) => ['link', folder, place]);
  const removals = (setup.removes ?? []).map((place) => ['remove', '-', place]);
  const placements = [...removals, ...copies, ...links].flat();
  const { stateFolder, conversationFolder } = AGENTS[settings.kind];
  const words = [sandbox.home, stateFolder, conversationFolder, sandbox.pathOf(config), ...placements];
  const argv = ['/bin/sh', '-c', RESET, 'sh', ...words];
  const reset = await runCommand(sandbox, argv, { ...SHORT_COMMAND, mounts: [config], signal });
  if (reset.exitCode !== 0) throw new Error(`its home could not be prepared: ${whyFailed(reset)}`);
  return spawn(setup.argv, { env: setup.env, mounts: setup.mounts, signal });
}

/** Throws when the agent's program does not run in the sandbox. */
export async function askVersion(sandbox: OpenSandbox, { argv, ...options }: Command): Promise<string> {
  const trial = await runCommand(sandbox, [...argv, '--version'], { ...SHORT_COMMAND, ...options });
  if (trial.exitCode !== 0) throw new Error(whyFailed(trial));
  return trial.output.trim();
}

export function describeExit(code: number | null, output: string): string {
  const how = code === null ? 'it was killed' : `it exited with code ${code}`;
  return output.trim() ? `${how}: ${output.trim()}` : how;
}

function whyFailed({ exitCode, timedOut, limitMet, output }: CommandResult): string {
  if (limitMet) return `it ${stoppedAt(limitMet)}`;
  return timedOut ? `it took more than ${SHORT_COMMAND.timeoutMs / 1000} s` : describeExit(exitCode, output);
}
