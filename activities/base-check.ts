import { z } from 'zod';
import { parseJson } from '../adapters/store/documents.ts';
import { keys } from '../core/store-keys.ts';
import { type CheckContext, type CheckPorts, checkCommit } from './checks.ts';
import { shortDigest } from './digest.ts';
import type { Ports } from './ports.ts';

const baseRun = z.object({ passed: z.boolean(), outcome: z.string(), output: z.string() });
export type BaseRun = z.output<typeof baseRun>;

/**
 * How the last of these commands ends on a commit of the base. Those before it run too, as it may need what they
 * build. The answer is kept for all Issues. Undefined when the base does not get as far as that command.
 */
export async function checkBase(
  ports: CheckPorts & Ports<'store'>,
  ctx: CheckContext,
  sha: string,
  commands: string[],
): Promise<BaseRun | undefined> {
  const { store, host, sandbox, config } = ports;
  const { install, install_inputs, setup, services: started, submodules } = ctx.base.policy;
  const given = [install, install_inputs, setup, started, submodules, commands, config.sandbox];
  const digest = shortDigest([...given, config.budget.command_time, await sandbox.fingerprint()]);
  const key = keys.baseCheck(ctx.record.repoId, sha, digest);
  return host.exclusivelyUnless(ctx.base.remote.signal, key, async () => {
    const kept = parseJson(await store.read(key), baseRun);
    if (kept) return kept;
    const { checks, output, limitMet } = await checkCommit(ports, ctx, sha, commands, { keepsGoing: true });
    const last = checks.at(-1);
    if (last?.stage !== 'verify') return undefined;
    const run = { passed: last.passed, outcome: last.outcome, output };
    // Another host, or this one with more free disk, may get further.
    if (!limitMet) await store.write(key, JSON.stringify(run));
    return run;
  });
}
