import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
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

const STDERR_CHARS = 1000;
const PROBE_MS = 30_000;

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
 * by emptying it of all but the conversations. That happens inside the sandbox, where a planted link leads nowhere.
 * `~/.agents` holds skills, which both agents load too.
 */
const RESET_AND_RUN = `
set -e
state=$1 skills=$2 config=$3
shift 3
for folder in "$state" "$skills"; do
  if [ -d "$folder" ] && [ ! -L "$folder" ]; then chmod -R u+rwX "$folder"; else rm -f "$folder"; fi
done
rm -rf "$skills"
mkdir -p "$state"
find "$state" -mindepth 1 -maxdepth 1 ! '(' -name ${SESSIONS} -type d ')' -exec rm -rf {} +
cp "$config"/* "$state"
exec "$@"
`;

export async function launch(
  { box, scratch, settings }: TurnRequest,
  plan: Launch,
  signal: AbortSignal,
): Promise<BoxProcess> {
  const config: Mount = { host: join(scratch, `${settings.kind}-config`), inside: `${INSIDE}/config` };
  await mkdir(config.host, { recursive: true });
  await Promise.all(Object.entries(plan.files).map(([name, text]) => writeFile(join(config.host, name), text)));
  signal.throwIfAborted();
  const folders = [join(box.home, plan.stateFolder), join(box.home, '.agents'), box.pathOf(config)];
  return box.spawn(['/bin/sh', '-c', RESET_AND_RUN, settings.kind, ...folders, ...plan.argv], {
    env: plan.env,
    mounts: [...plan.mounts, config],
    signal,
  });
}

/** Follows a process's stderr, and returns a function that adds its end to a reason. */
export function explainer(child: BoxProcess): (reason: string) => string {
  let tail = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    tail = (tail + text).slice(-STDERR_CHARS);
  });
  return (reason) => (tail.trim() ? `${reason}: ${tail.trim()}` : reason);
}

export function describeExit(code: number | null): string {
  return code === null ? 'it was killed' : `it exited with code ${code}`;
}

/** Why the agent's program does not run in the box, or undefined. */
export async function probe(name: string, box: Box, commandIn: (box: Box) => Command): Promise<string | undefined> {
  try {
    const { argv, ...options } = commandIn(box);
    const child = box.spawn([...argv, '--version'], { ...options, signal: AbortSignal.timeout(PROBE_MS) });
    const explain = explainer(child);
    child.stdin.end();
    child.stdout.resume();
    const code = await child.exited;
    return code === 0 ? undefined : `${name} cannot start: ${explain(describeExit(code))}`;
  } catch (error) {
    return `${name} cannot start: ${messageOf(error)}`;
  }
}
