// The one place that builds a checkout: for an agent, for a check, for the test of a merge and for `doctor`.

import { hash } from 'node:crypto';
import { join } from 'node:path';
import { DEFAULT_INSTALL_INPUTS } from '../../config/install-inputs.ts';
import type { Policy } from '../../config/policy.ts';
import { KEPT_INSTALL } from '../../core/wording/checks.ts';
import { adviceAt, stoppedAt } from '../../core/wording/limits.ts';
import { matcher } from '../git/changes.ts';
import { Unavailable } from '../git/git.ts';
import { refreshSubmodule } from '../git/submodules.ts';
import { isAttributesFile } from '../git/tree.ts';
import { removeTree } from '../store/host-folder.ts';
import { Checkout, CheckoutLimitError } from './checkout.ts';
import {
  type CommandsRun,
  type CommandTools,
  failureIn,
  followedBy,
  NOTHING_RUN,
  type Progress,
  runCommands,
} from './commands.ts';
import { type Contents, fetchContents, prepareExchange, type Revision, type Upstream } from './contents.ts';
import type { InstallCache } from './install-cache.ts';
import type { CloneRequest, Result } from './requests.ts';

export interface BuildTools extends CommandTools {
  installs: InstallCache;
}

export type Preparation = Pick<Policy, 'install' | 'install_inputs' | 'setup' | 'submodules'>;

export interface BuildRequest extends Revision {
  checkout: Checkout;
  upstream: Upstream;
  branch: string;
  policy: Preparation;
  /** An agent will work in it, so what set-up leaves is noted. */
  isForAgent?: boolean;
  signal: AbortSignal;
  progress?: Progress | undefined;
}

export interface Built extends CommandsRun {
  /** The tracked files that `install` or `setup` changed. */
  altered: string[];
}

/** For a checkout that is only read. */
export function withoutSetUp({ submodules }: Preparation): Preparation {
  return { install: [], setup: [], submodules };
}

/** Makes an empty checkout what a developer's clone is after `install` and `setup`. A failure is in the result. */
export async function buildCheckout(tools: BuildTools, request: BuildRequest): Promise<Built> {
  try {
    return await build(tools, request);
  } catch (error) {
    if (!(error instanceof CheckoutLimitError)) throw error;
    return { ...failedCheckout(stoppedAt(error.met), adviceAt(error.met)), altered: [] };
  }
}

async function build(tools: BuildTools, request: BuildRequest): Promise<Built> {
  const { checkout, upstream, policy, commit, staging, isForAgent, signal, progress } = request;
  const repo = upstream.name;
  const options = { withSubmodules: policy.submodules, scratch: checkout.place.scratch };
  const fetched = await unlessUnavailable(tools, () => fetchContents(upstream, { commit, staging }, options));
  if ('checks' in fetched) return { ...fetched, altered: [] };
  // An agent may be asked to update a submodule, whose mirror may end where the pin is.
  if (isForAgent) for (const submodule of fetched.mirrored) await refreshSubmodule(submodule);

  // Without a sandbox each checkout has another path, which an install's result may hold.
  const isCached = policy.install.length > 0 && tools.config.sandbox.driver !== 'none';
  const inputs = isCached ? inputsOf(fetched, policy) : [];
  const digest = isCached ? await installDigest(request, fetched, inputs) : undefined;
  let run = digest ? await copyInstall(tools, request, fetched, { inputs, digest }) : NOTHING_RUN;
  if (failureIn(run)) return { ...run, altered: [] };

  const commands = [...(isCached ? [] : policy.install), ...policy.setup];
  const base = isForAgent ? commit : undefined;
  const setUp = commands.length > 0 ? 'to-come' : isCached ? 'done' : 'none';
  const cloned = await clone(checkout, request, fetched, { installed: inputs, setUp, base });
  if (digest) tools.installs.prepareSpare(digest);
  if (setUp !== 'to-come') return { ...run, altered: cloned.paths ?? [] };

  run = followedBy(run, await runCommands(tools, { checkout, repo, stage: 'setup', commands, signal, progress }));
  if (failureIn(run)) return { ...run, altered: [] };
  const { paths = [] } = await checkout.perform({ job: 'after-set-up', base }, { signal });
  return { ...run, altered: paths };
}

/** Builds a checkout, and runs commands in it beside the services. */
export async function runChecks(
  tools: BuildTools,
  request: BuildRequest & { policy: Pick<Policy, 'services'>; commands: string[]; keepsGoing?: boolean | undefined },
): Promise<Built> {
  const built = await buildCheckout(tools, request);
  if (failureIn(built)) return built;
  const { upstream, policy } = request;
  const run = await runCommands(tools, { ...request, repo: upstream.name, stage: 'verify', services: policy.services });
  return { ...followedBy(built, run), altered: built.altered };
}

/** What cannot be fetched fails as a command would, since a change can be its cause. */
export async function unlessUnavailable<Fetched>(
  { redactor }: CommandTools,
  fetch: () => Promise<Fetched>,
): Promise<Fetched | CommandsRun> {
  try {
    return await fetch();
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    return failedCheckout('failed', redactor.line(error.message));
  }
}

function failedCheckout(outcome: string, advice: string): CommandsRun {
  return { checks: [{ stage: 'checkout', command: 'the checkout', outcome, passed: false }], output: '', advice };
}

async function clone(
  checkout: Checkout,
  { upstream: { remote, baseBranch }, branch, signal }: BuildRequest,
  contents: Contents,
  rest: Pick<CloneRequest, 'installed' | 'only' | 'setUp' | 'base'>,
): Promise<Result> {
  const { commit, submodules } = contents;
  const source = { url: remote.url, mirror: '' };
  const request = { job: 'clone', source, baseBranch, branch, commit, submodules, ...rest } as const;
  return checkout.perform(request, { ...(await prepareExchange(checkout, contents)), signal });
}

function inputsOf({ files }: Contents, { install_inputs: patterns = DEFAULT_INSTALL_INPUTS }: Preparation): string[] {
  return files.map(({ path }) => path).filter(matcher(patterns));
}

/** Of all that the result of `install` can depend on. */
async function installDigest(
  { checkout, upstream, policy }: BuildRequest,
  contents: Contents,
  inputs: string[],
): Promise<string> {
  const isInput = new Set(inputs);
  // Attributes decide what a file's content is once it is checked out.
  const isAboveInput = (path: string): boolean => inputs.some((input) => input.startsWith(path.replace(/[^/]*$/, '')));
  const files = contents.files.filter(
    (file) => isInput.has(file.path) || (isAttributesFile(file) && isAboveInput(file.path)),
  );
  const toolchain = await checkout.place.sandbox.fingerprint();
  return hash('sha256', JSON.stringify([upstream.id, policy.install, toolchain, inputs, files]));
}

/** Fills the checkout's tree and home with the result of `install`, which runs only if this host has not kept one. */
async function copyInstall(
  tools: BuildTools,
  request: BuildRequest,
  contents: Contents,
  { inputs, digest }: { inputs: string[]; digest: string },
): Promise<CommandsRun> {
  const { checkout, upstream, policy, signal, progress } = request;
  const commands = policy.install.map((command) => tools.redactor.line(command, 200));
  if (!tools.installs.has(digest)) progress?.onWait?.(commands[0] ?? '');
  let run: CommandsRun = {
    ...NOTHING_RUN,
    checks: commands.map((command) => ({ stage: 'install', command, outcome: KEPT_INSTALL, passed: true })),
  };
  await tools.installs.copy(digest, checkout.place.folder, signal, async (folder) => {
    // With none of the Issue's variables: the result serves other Issues too.
    const draft = new Checkout({ ...checkout.place, folder, env: {} });
    await clone(draft, request, contents, { installed: [], only: inputs, setUp: 'none' });
    await removeTree(join(folder, 'tracker'));
    const install = { checkout: draft, repo: upstream.name, commands: policy.install, signal, progress };
    run = await runCommands(tools, { ...install, stage: 'install' });
    return !failureIn(run);
  });
  return run;
}
