import { readResult } from '../adapters/store/results.ts';
import type { Built } from '../adapters/workspaces/build.ts';
import { failureIn } from '../adapters/workspaces/commands.ts';
import type { Candidate } from '../core/issue/state.ts';
import { type CheckContext, checkCommit, identityOf } from './checks.ts';

/** Runs `hooks.task_completed` on a commit of the coordinator's. Returns the run if it failed. A node's has had its own. */
export async function failingHook(ctx: CheckContext, { sha, result }: Candidate): Promise<Built | undefined> {
  const { ports, record, base } = ctx;
  const hook = base.policy.hooks.task_completed;
  const author = record.spend.find(({ attempts }) => Object.hasOwn(attempts, String(result)));
  if (hook.length === 0 || result === undefined || author?.role.kind !== 'coordinator') return undefined;
  const env = {
    ...identityOf(record, author),
    CONTROL_RESULT: JSON.stringify((await readResult(ports, record, result)) ?? {}),
  };
  const run = await checkCommit(ctx, sha, hook, { env });
  return failureIn(run) && run;
}
