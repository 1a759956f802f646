import { mkdir, mkdtemp, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isAboutDisk, type LimitMet } from '../../core/limits.ts';
import { stoppedAt } from '../../core/wording/limits.ts';
import { clipStart } from '../../core/wording/text.ts';
import { AUTHOR, NEUTRAL_GIT } from '../git/git.ts';
import type { Mirror } from '../git/mirror.ts';
import type { Staging } from '../git/staging.ts';
import { nodeSnapshot } from '../sandbox/node-snapshot.ts';
import { runCommand } from '../sandbox/run-command.ts';
import type { GatewayAddress, Mount, OpenSandbox, Sandbox } from '../sandbox/sandbox.ts';
import { removeTree } from '../store/host-folder.ts';
import { RESULT_FILE } from './inside/names.mjs';
import { type JobDirs, jobResult, type Request, type Result } from './requests.ts';

const LIMITS = { timeoutMs: 10 * 60_000, maxOutputBytes: 16_384 };

export const PROGRAMS: Mount = { host: join(import.meta.dirname, 'inside'), inside: '/control/programs' };

/** One of Control's own programs failed on what is in a checkout. */
export class CheckoutError extends Error {
  override name = 'CheckoutError';
}

/** It was ended at one of the sandbox's limits. */
export class CheckoutLimitError extends CheckoutError {
  readonly met: LimitMet;

  constructor(met: LimitMet) {
    super(`git ${stoppedAt(met)}`);
    this.met = met;
  }
}

export interface CheckoutPlace {
  folder: string;
  /** A host folder that lasts as long as the step. */
  scratch: string;
  sandbox: Sandbox;
  mirror: Mirror;
  env: Record<string, string>;
}

/** A working tree and a home that untrusted code writes. The host never looks inside: programs in a sandbox do. */
export class Checkout {
  readonly place: CheckoutPlace;
  readonly treeFolder: string;
  /** Set once an agent or a command, not one of Control's own programs, has been ended for its use of the disk. */
  diskLimitMet: LimitMet | undefined;
  readonly #mirror: Mount;

  constructor(place: CheckoutPlace) {
    this.place = place;
    this.treeFolder = join(place.folder, 'tree');
    this.#mirror = { host: place.mirror.folder, inside: '/mirror' };
  }

  /** `withMirror: false` is for `install`, whose result may depend on nothing but its inputs. */
  async open(gateway?: GatewayAddress, { readOnly = false, withMirror = true } = {}): Promise<OpenSandbox> {
    const { folder, sandbox, env } = this.place;
    const home = join(folder, 'home');
    for (const path of [this.treeFolder, home]) await mkdir(path, { recursive: true });
    const mounts = withMirror ? [this.#mirror] : [];
    const onLimit = (met: LimitMet): void => {
      if (gateway && isAboutDisk(met)) this.diskLimitMet = met;
    };
    return sandbox.open({ workspace: this.treeFolder, readOnly, home, mounts, env, gateway, onLimit });
  }

  /** A folder through which files pass to and from one job. */
  newExchange(): Promise<string> {
    return mkdtemp(join(this.place.scratch, 'exchange-'));
  }

  /** Has `inside/main.mjs` do one job. Afterwards the exchange folder holds only plain files. */
  async perform(
    request: Request,
    how: { exchange?: string; staging?: Staging | undefined; signal?: AbortSignal | undefined },
  ): Promise<Result> {
    const sandbox = await this.open();
    const exchange = how.exchange ?? (await this.newExchange());
    const temp = await mkdtemp(join(this.place.scratch, 'temp-'));
    const tracker = join(this.place.folder, 'tracker');
    await mkdir(tracker, { recursive: true });
    const snapshot = nodeSnapshot();
    const mounts = [PROGRAMS, snapshot];
    function mount(name: string, host: string, writable = true): string {
      const added = { host, inside: `/control/${name}`, writable };
      mounts.push(added);
      return sandbox.pathOf(added);
    }
    const dirs: JobDirs = {
      mirror: sandbox.pathOf(this.#mirror),
      home: sandbox.home,
      exchange: mount('exchange', exchange),
      tracker: mount('tracker', tracker),
      temp: mount('temp', temp),
      staging: how.staging && mount('staging', join(how.staging.folder, 'objects'), false),
    };
    // The job's name is there for `ps`.
    const program = [join(sandbox.pathOf(PROGRAMS), 'main.mjs'), request.job];
    const argv = [process.execPath, '--snapshot-blob', sandbox.pathOf(snapshot), ...program];
    const { exitCode, limitMet, output } = await runCommand(sandbox, argv, {
      ...LIMITS,
      signal: how.signal,
      // Git is to read the agent's own settings only where the program says so.
      env: { ...NEUTRAL_GIT, ...AUTHOR, HOME: dirs.temp, NODE_OPTIONS: '' },
      stdin: JSON.stringify({ request, dirs }),
      mounts,
      freesDisk: request.job === 'free-disk',
    }).finally(() => removeTree(temp));
    if (limitMet) throw new CheckoutLimitError(limitMet);
    if (exitCode !== 0) throw new CheckoutError(clipStart(output.trim(), 1000) || 'git did not finish');
    return readResult(exchange);
  }
}

/** A git filter that the agent set up runs beside the program, and a link of its making could lead to any host file. */
async function readResult(exchange: string): Promise<Result> {
  const entries = await readdir(exchange, { withFileTypes: true });
  if (entries.some((entry) => !entry.isFile()))
    throw new CheckoutError("A git filter has tampered with Control's files.");
  return jobResult.parse(JSON.parse(await readFile(join(exchange, RESULT_FILE), 'utf8')));
}
