import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { type CommandResult, runCommand } from '../sandbox/run-command.ts';
import type { Box, BoxProcess, Mount } from '../sandbox/sandbox.ts';
import type { TurnRequest } from './agent.ts';

/** Where the agents' programs and configuration are mounted. */
export const INSIDE = '/opt/agent';

/** The folder of an agent's state folder that holds its conversations, and the only one that outlives a turn. */
export const SESSIONS = 'sessions';

/** The gateway replaces it. */
export const PLACEHOLDER_KEY = 'placeholder';

/** A model may reason in silence for minutes. Noticing a stall is the caller's job. */
export const MODEL_IDLE_MS = 600_000;

const BRIEF = { timeoutMs: 60_000, maxOutputBytes: 1000 };

export interface Command {
  argv: string[];
  mounts: Mount[];
  env: Record<string, string>;
}

export interface Launch extends Command {
  /** The folder in the home where the agent looks for its configuration. */
  stateFolder: string;
  /** The configuration, by file name. */
  files: Record<string, string>;
}

/**
 * Both agents need their state folder writable, and load settings, hooks and instructions from it. So each turn begins
 * by emptying it of all but the conversations. That happens inside the sandbox, where a planted link cannot reach the host.
 * `~/.agents` holds skills, which both agents load too.
 */
const RESET = `
set -e
state=$1 skills=$2 config=$3
for folder in "$state" "$skills"; do
  if [ -d "$folder" ] && [ ! -L "$folder" ]; then chmod -R u+rwX "$folder"; else rm -f "$folder"; fi
done
rm -rf "$skills"
mkdir -p "$state"
find "$state" -mindepth 1 -maxdepth 1 ! '(' -name ${SESSIONS} -type d ')' -exec rm -rf {} +
cp "$config"/* "$state"
`;

export async function launch({ box, scratch, settings, signal }: TurnRequest, plan: Launch): Promise<BoxProcess> {
  const config: Mount = { host: join(scratch, `${settings.kind}-config`), inside: `${INSIDE}/config` };
  await mkdir(config.host, { recursive: true });
  await Promise.all(Object.entries(plan.files).map(([name, text]) => writeFile(join(config.host, name), text)));
  const folders = [join(box.home, plan.stateFolder), join(box.home, '.agents'), box.pathOf(config)];
  const reset = await runCommand(box, ['/bin/sh', '-c', RESET, 'sh', ...folders], {
    ...BRIEF,
    mounts: [config],
    signal,
  });
  if (reset.exitCode !== 0) throw new Error(`its home could not be prepared: ${whyFailed(reset)}`);
  return box.spawn(plan.argv, { env: plan.env, mounts: plan.mounts, signal });
}

/** Why the agent's program does not run in the box, or undefined. */
export async function probe(name: string, box: Box, commandIn: (box: Box) => Command): Promise<string | undefined> {
  try {
    const { argv, ...options } = commandIn(box);
    const trial = await runCommand(box, [...argv, '--version'], { ...BRIEF, ...options });
    return trial.exitCode === 0 ? undefined : `${name} cannot start: ${whyFailed(trial)}`;
  } catch (error) {
    return `${name} cannot start: ${messageOf(error)}`;
  }
}

export function describeExit(code: number | null, output: string): string {
  const how = code === null ? 'it was killed' : `it exited with code ${code}`;
  return output.trim() ? `${how}: ${output.trim()}` : how;
}

function whyFailed({ exitCode, timedOut, output }: CommandResult): string {
  return timedOut ? `it took more than ${BRIEF.timeoutMs / 1000} s` : describeExit(exitCode, output);
}
