import { join } from 'node:path';
import { retry } from 'es-toolkit';
import { saveResult } from '../../adapters/store/results.ts';
import { buildCheckout, withoutSetUp } from '../../adapters/workspaces/build.ts';
import { Checkout } from '../../adapters/workspaces/checkout.ts';
import { failureIn } from '../../adapters/workspaces/commands.ts';
import { type AgentResult, CHALLENGE_RESULT } from '../../config/agent-result.ts';
import { cannotChallenge } from '../../core/contract/challenge.ts';
import type { ChallengeReview } from '../../core/contract/state.ts';
import type { Blocker } from '../../core/issue/state.ts';
import { issueName } from '../../core/names.ts';
import { clip } from '../../core/wording/text.ts';
import type { CheckPorts } from '../checks.ts';
import type { Job } from '../job.ts';
import type { BasePorts, OnBase } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { TICK_MS } from '../repeat.ts';
import { scrubbed } from '../stored-text.ts';
import { readReviewBrief, takeBaseInstructions } from './review-material.ts';

export type ChallengePorts = BasePorts & CheckPorts & Ports<'records' | 'mirrors' | 'markdown' | 'callProvider'>;

/** The provider has the checkout for whatever does not fit. */
const MAX_DIFF_CHARACTERS = 200_000;
/** To fail the step would be to pay for the answer again. */
const SAVE_RETRIES = { retries: 25, delay: TICK_MS };

/** Asks the provider, and stores its answer under the number that the record already has for it. */
export async function askProvider(
  { ports, record, mirror, remote, staging, scratch, base }: OnBase<ChallengePorts>,
  { signal }: Job,
  { sha, baseSha, provider }: ChallengeReview,
  number: number,
): Promise<AgentResult | { blocker: Blocker }> {
  await mirror.ensureCommit(remote, sha);
  const checkout = new Checkout({
    folder: join(scratch, 'checkout'),
    scratch,
    sandbox: ports.sandbox,
    mirror,
    env: {},
  });
  const wanted = { commit: sha, branch: record.work.branch, policy: withoutSetUp(base.policy), signal };
  const built = await buildCheckout(ports, { checkout, upstream: base.upstream, ...wanted });
  if (failureIn(built)) return { blocker: cannotChallenge(record.work, built.advice) };

  const input = {
    ...{ issue: issueName(record), title: record.work.title, baseSha, headSha: sha },
    ...(await readReviewBrief(ports, record)),
    diff: clip(await staging.git(['diff-tree', '-p', baseSha, sha]), MAX_DIFF_CHARACTERS),
    instructions: await takeBaseInstructions(checkout, base.head, signal),
  };
  const scope = (await ports.served.listedName(record.repoId, record.repo)) ?? record.repo;
  const idempotencyKey = `review-${sha}-${number}`;
  const request = { scope, input, idempotencyKey, workspace: checkout.treeFolder, signal };
  const answer = await ports.callProvider(provider.name, { capability: 'review', ...request });
  const parsed =
    'output' in answer ? CHALLENGE_RESULT.parse({ status: 'done', ...answer.output }) : { problem: answer.failure };
  const end =
    'result' in parsed ? scrubbed(ports, parsed.result) : { blocker: cannotChallenge(record.work, parsed.problem) };
  // Before even its receipt, so that no later crash loses it.
  if (!('blocker' in end)) await retry(() => saveResult(ports, record, number, end), SAVE_RETRIES);
  await ports.records.apply(record, { type: 'provider-called', receipt: answer.receipt });
  return end;
}
