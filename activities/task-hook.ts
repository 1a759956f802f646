import { readResult } from '../adapters/store/results.ts';
import type { Built } from '../adapters/workspaces/build.ts';
import { failureIn } from '../adapters/workspaces/commands.ts';
import { COORDINATOR } from '../core/issue/role.ts';
import type { Candidate } from '../core/issue/state.ts';
import { type CheckContext, checkCommit, identityOf } from './checks.ts';

/** Runs `hooks.task_completed` on a commit of the coordinator's. Returns the run if it failed. A node's has had its own. */
export async function failingHook(
  ctx: CheckContext,
  { sha, result = 0, session }: Candidate,
): Promise<Built | undefined> {
  const { ports, record, base } = ctx;
  const hook = base.policy.hooks.task_completed;
  if (hook.length === 0 || session === undefined) return undefined;
  const env = {
    ...identityOf(record, { role: COORDINATOR, session }),
    CONTROL_RESULT: JSON.stringify((await readResult(ports, record, result)) ?? {}),
  };
  const run = await checkCommit(ctx, sha, hook, { env, purpose: { kind: 'hook', sha, session } });
  return failureIn(run) && run;
}
