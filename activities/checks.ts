import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { noop } from 'es-toolkit';
import { z } from 'zod';
import { shortDigest } from '../adapters/digest.ts';
import { changesBetween, mayTouch } from '../adapters/git/changes.ts';
import { parseJson } from '../adapters/store/documents.ts';
import { type Built, runChecks } from '../adapters/workspaces/build.ts';
import { Checkout } from '../adapters/workspaces/checkout.ts';
import { NOTHING_RUN, type Progress } from '../adapters/workspaces/commands.ts';
import { commandOf, type Policy } from '../config/policy.ts';
import type { AttemptId } from '../core/issue/events.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import { roleId } from '../core/issue/role.ts';
import { issueName } from '../core/names.ts';
import { keys } from '../core/store-keys.ts';
import { CheckOutputs, type Purpose } from './check-outputs.ts';
import type { OnBase } from './origin.ts';
import type { Ports } from './ports.ts';

export type CheckPorts = Ports<'config' | 'store' | 'host' | 'installs' | 'sandbox' | 'network' | 'redactor'>;

/** How a session, and the hooks that run for it, learn who they are. */
export function identityOf(
  record: IssueRecord,
  { role, session }: Pick<AttemptId, 'role' | 'session'>,
): Record<string, string> {
  return {
    CONTROL_ISSUE: issueName(record),
    CONTROL_NODE: roleId(role) ?? role.kind,
    CONTROL_SESSION: String(session),
  };
}

export type CheckContext = OnBase<CheckPorts>;

interface CheckOptions {
  keepsGoing?: boolean;
  env?: Record<string, string>;
  progress?: Progress;
  /** With this, the checks' output is kept for people to read. */
  purpose?: Purpose | undefined;
}

/** Runs commands on a clean checkout of a commit, after the base's `install` and `setup` and beside its services. */
export async function checkCommit(
  { ports, record, mirror, remote: { signal }, base, staging, scratch }: CheckContext,
  commit: string,
  commands: string[],
  { keepsGoing = false, env = { CONTROL_ISSUE: issueName(record) }, progress, purpose }: CheckOptions = {},
): Promise<Built> {
  if (commands.length === 0) return { ...NOTHING_RUN, altered: [] };
  const { upstream, policy } = base;
  const folder = await mkdtemp(join(scratch, 'checkout-'));
  const checkout = new Checkout({ folder, scratch, sandbox: ports.sandbox, mirror, env });
  const { branch } = record.work;
  const outputs = new CheckOutputs();
  const built = await runChecks(ports, {
    checkout,
    upstream,
    staging,
    commit,
    branch,
    policy,
    commands,
    keepsGoing,
    progress: {
      onStart: noop,
      onOutput: noop,
      ...progress,
      onEnd(check, ending) {
        outputs.onEnd(check, ending);
        progress?.onEnd?.(check, ending);
      },
    },
    signal,
  });
  if (purpose) await outputs.save(ports.store, record, purpose, built);
  // With its dependencies, removing it takes seconds.
  if (policy.install.length + policy.setup.length > 0) await ports.host.discard(folder);
  return built;
}

/** Sorts `verify` by whether a change touches an entry's `paths`. Without a start to compare with, all of them run. */
export async function commandsFor(
  { base, staging }: CheckContext,
  start: string | undefined,
  end: string,
): Promise<{ commands: string[]; skipped: string[] }> {
  const { verify } = base.policy;
  const pathsOf = (entry: Policy['verify'][number]): string[] | undefined =>
    typeof entry === 'string' ? undefined : entry.paths;
  const changes = start && verify.some(pathsOf) ? await changesBetween(staging, start, end) : undefined;
  const applies = (entry: Policy['verify'][number]): boolean => {
    const paths = pathsOf(entry);
    return !paths || !changes || changes.some((change) => mayTouch(change, paths));
  };
  return {
    commands: verify.filter(applies).map(commandOf),
    skipped: verify.filter((entry) => !applies(entry)).map(commandOf),
  };
}

const baseRun = z.object({ passed: z.boolean(), outcome: z.string(), output: z.string() });
type BaseRun = z.output<typeof baseRun>;

/**
 * How the last of these commands ends on a commit of the base. Those before it run too, as it may need what they
 * build. The answer is kept for all Issues. Undefined when the base does not get as far as that command.
 */
export async function checkBase(ctx: CheckContext, sha: string, commands: string[]): Promise<BaseRun | undefined> {
  const { store, host, sandbox, config } = ctx.ports;
  const { install, install_inputs, setup, services: started, submodules } = ctx.base.policy;
  const given = [install, install_inputs, setup, started, submodules, commands, config.sandbox];
  const digest = shortDigest([...given, config.budget.command_time, await sandbox.fingerprint()]);
  const key = keys.baseCheck(ctx.record.repoId, sha, digest);
  return host.exclusivelyUnless(ctx.remote.signal, key, async () => {
    const kept = parseJson(await store.read(key), baseRun);
    if (kept) return kept;
    const { checks, output, limitMet } = await checkCommit(ctx, sha, commands, { keepsGoing: true });
    const last = checks.at(-1);
    if (last?.stage !== 'verify') return undefined;
    const run = { passed: last.passed, outcome: last.outcome, output };
    // Another host, or this one with more free disk, may get further.
    if (!limitMet) await store.write(key, JSON.stringify(run));
    return run;
  });
}
