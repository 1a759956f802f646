import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { changesBetween, mayTouch } from '../adapters/git/changes.ts';
import type { Staging } from '../adapters/git/staging.ts';
import { type Built, runChecks } from '../adapters/workspaces/build.ts';
import { Checkout } from '../adapters/workspaces/checkout.ts';
import { NOTHING_RUN } from '../adapters/workspaces/commands.ts';
import { commandOf, type Policy } from '../config/policy.ts';
import type { AttemptId } from '../core/issue/events.ts';
import type { ActiveRecord } from '../core/issue/record.ts';
import { roleId } from '../core/issue/role.ts';
import { issueName } from '../core/names.ts';
import type { Base } from './base.ts';
import type { Ports } from './ports.ts';

export type CheckPorts = Ports<'config' | 'host' | 'installs' | 'sandbox' | 'network' | 'redactor'>;

/** How a session, and the hooks that run for it, learn who they are. */
export function identityOf(record: ActiveRecord, { role, session }: AttemptId): Record<string, string> {
  return {
    CONTROL_ISSUE: issueName(record),
    CONTROL_NODE: roleId(role) ?? role.kind,
    CONTROL_SESSION: String(session),
  };
}

export interface CheckContext {
  record: ActiveRecord;
  base: Base;
  /** Has the commit, if the mirror has not. */
  staging: Staging;
  scratch: string;
  env?: Record<string, string>;
}

/** Runs commands on a clean checkout of a commit, after the base's `install` and `setup` and beside its services. */
export async function checkCommit(
  ports: CheckPorts,
  { record, base, staging, scratch, env = { CONTROL_ISSUE: issueName(record) } }: CheckContext,
  commit: string,
  commands: string[],
  { keepsGoing = false } = {},
): Promise<Built> {
  if (commands.length === 0) return { ...NOTHING_RUN, altered: [] };
  const { upstream, policy, remote } = base;
  const folder = await mkdtemp(join(scratch, 'checkout-'));
  const checkout = new Checkout({ folder, scratch, sandbox: ports.sandbox, mirror: upstream.mirror, env });
  const { branch } = record.work;
  const built = await runChecks(ports, {
    checkout,
    upstream,
    staging,
    commit,
    branch,
    policy,
    commands,
    keepsGoing,
    signal: remote.signal,
  });
  // With its dependencies, removing it takes seconds.
  if (policy.install.length + policy.setup.length > 0) await ports.host.discard(folder);
  return built;
}

/** Sorts `verify` by whether a change touches an entry's `paths`. Without a start to compare with, all of them run. */
export async function commandsFor(
  { verify }: Policy,
  staging: Staging,
  start: string | undefined,
  end: string,
): Promise<{ commands: string[]; skipped: string[] }> {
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
