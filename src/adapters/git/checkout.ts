import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { clipStart } from '../../core/wording/text.ts';
import { runCommand } from '../sandbox/run-command.ts';
import type { Box, GatewayAddress, Mount, Sandbox } from '../sandbox/sandbox.ts';
import { AUTHOR, NEUTRAL_GIT } from './git.ts';
import type { Mirror } from './mirror.ts';
import { BUNDLE_REF } from './staging.ts';

const LIMITS = { timeoutMs: 10 * 60_000, maxOutputBytes: 16_384 };

export const CHECK_OUT = `
git init --quiet --template= --initial-branch=control .
echo "$OBJECTS" > .git/objects/info/alternates
printf '[user]\\n\\tname = %s\\n\\temail = %s\\n' "$GIT_AUTHOR_NAME" "$GIT_AUTHOR_EMAIL" >> .git/config
if [ -e "$EXCHANGE/checkout.bundle" ]; then git fetch --quiet "$EXCHANGE/checkout.bundle" ${BUNDLE_REF}; fi
git checkout --quiet -B "$BRANCH" "$COMMIT"`;

/** One of Control's own scripts failed on what is in a checkout. */
export class CheckoutError extends Error {
  override name = 'CheckoutError';
}

export interface CheckoutPlace {
  folder: string;
  /** A host folder through which files pass to and from Control's own scripts. Agents never see it. */
  exchange: string;
  sandbox: Sandbox;
  mirror: Mirror;
  env: Record<string, string>;
}

/** A working tree and a home that untrusted code writes. The host never looks inside: scripts in a sandbox do. */
export class Checkout {
  readonly #place: CheckoutPlace;
  readonly #objects: Mount;

  constructor(place: CheckoutPlace) {
    this.#place = place;
    this.#objects = { host: place.mirror.objects, inside: '/mirror/objects' };
  }

  get treeFolder(): string {
    return join(this.#place.folder, 'tree');
  }

  async open(gateway?: GatewayAddress, readOnly = false): Promise<Box> {
    const { folder, sandbox, env } = this.#place;
    const home = join(folder, 'home');
    for (const path of [this.treeFolder, home]) await mkdir(path, { recursive: true });
    return sandbox.open({ workspace: this.treeFolder, readOnly, home, mounts: [this.#objects], env, gateway });
  }

  /** A commit that is not in the mirror must be in the exchange folder, as `checkout.bundle`. */
  async checkOut(commit: string, branch: string, signal?: AbortSignal): Promise<void> {
    await this.script(CHECK_OUT, { COMMIT: commit, BRANCH: branch }, { signal });
  }

  /** Returns the script's last line. Values reach it as variables, never as part of its text. */
  async script(
    text: string,
    values: Record<string, string>,
    { signal, mounts = {} }: { signal?: AbortSignal | undefined; mounts?: Record<string, Mount> },
  ): Promise<string> {
    const box = await this.open();
    const all = { ...mounts, EXCHANGE: { host: this.#place.exchange, inside: '/control/exchange', writable: true } };
    const paths = Object.entries({ ...all, OBJECTS: this.#objects }).map(([name, mount]) => [name, box.pathOf(mount)]);
    // The home is the agent's, and git would read its ignore and attribute files from there.
    const neutral = { ...NEUTRAL_GIT, ...AUTHOR, HOME: '/nonexistent', AGENT_HOME: box.home };
    const env = { ...neutral, ...values, ...Object.fromEntries(paths) };
    const { exitCode, output } = await runCommand(box, ['/bin/sh', '-ec', text], {
      ...LIMITS,
      signal,
      env,
      mounts: Object.values(all),
    });
    if (exitCode !== 0) throw new CheckoutError(clipStart(output.trim(), 1000) || 'git did not finish');
    return output.trim().split('\n').at(-1) ?? '';
  }
}
