import { readResult, saveResult } from '../../adapters/store/results.ts';
import { CheckoutError } from '../../adapters/workspaces/checkout.ts';
import { removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { type AgentResult, CHALLENGE_RESULT } from '../../config/agent-result.ts';
import { newestReview } from '../../core/contract/challenge.ts';
import type { Unfinished } from '../../core/issue/events.ts';
import { spendOf } from '../../core/issue/spend.ts';
import type { StepEnd } from '../../core/step.ts';
import { challengePrompt } from '../../core/wording/challenge.ts';
import { situation } from '../../core/wording/prompt.ts';
import { type Attempt, failed, type RoleRunner } from '../session/attempt.ts';
import { readReviewBrief, takeBaseInstructions } from './review-material.ts';

/** An agent that reviews the head. Of all that the author said or thought, it is told only the Goal and the Bet. */
export const challenger: RoleRunner = {
  form: CHALLENGE_RESULT,
  hasOwnTree: true,
  // The change under review could bring its own settings for the reviewer.
  trustsRepoSettings: false,
  access: () => 'read',
  review(attempt) {
    const review = newestReview(attempt.watch.record.work);
    const wasInterrupted = earlierAttempts(attempt).length > 0;
    return review?.provider.class === 'native' ? { baseSha: review.baseSha, wasInterrupted } : undefined;
  },
  async concludeFromStore(attempt) {
    for (const number of earlierAttempts(attempt)) {
      const result = await readResult(attempt.ports, attempt.watch.record, number);
      if (result?.findings) return conclude(attempt, result);
    }
    return undefined;
  },
  async beforeTurn(attempt, base) {
    try {
      await takeBaseInstructions(attempt.workspace.checkout, base.head, attempt.job.signal);
      return undefined;
    } catch (error) {
      if (!(error instanceof CheckoutError)) throw error;
      return giveUp(attempt, failed(attempt, `it could not be given the base's instructions: ${error.message}`));
    }
  },
  async brief({ ports, watch: { record } }, common) {
    const review = newestReview(record.work);
    const brief = await readReviewBrief(ports, record);
    return (resumed) => {
      if (resumed && common.briefed) return situation(common);
      return review ? challengePrompt(common.issue, review, brief) : '';
    };
  },
  storeResult,
  conclude: (attempt, _base, { finished }) => conclude(attempt, finished.result),
  giveUp,
};

/** Of this session, on any host. Each is in the record before it can spend. */
function earlierAttempts({ watch, id }: Attempt): number[] {
  const numbers = Object.keys(spendOf(watch.record, id.session)?.attempts ?? {}).map(Number);
  return numbers.filter((number) => number !== id.number);
}

function storeResult({ ports, watch, id }: Attempt, result: AgentResult): Promise<void> {
  return saveResult(ports, watch.record, id.number, result);
}

async function conclude(attempt: Attempt, result: AgentResult): Promise<StepEnd> {
  const { ports, watch, id, workspace } = attempt;
  await storeResult(attempt, result);
  const ended = await ports.records.endStep(watch.record, {
    type: 'challenger-ended',
    attempt: id,
    end: { kind: 'reviewed' },
  });
  await removeWorkspace(workspace.folder);
  return ended;
}

function giveUp({ ports, watch, id }: Attempt, end: Unfinished): Promise<StepEnd> {
  return ports.records.endStep(watch.record, { type: 'challenger-ended', attempt: id, end });
}
