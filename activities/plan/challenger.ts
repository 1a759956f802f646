import { readPlanText, saveResult } from '../../adapters/store/results.ts';
import { removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { CHALLENGE_RESULT } from '../../config/agent-result.ts';
import { planChallengePrompt } from '../../core/wording/plan.ts';
import { situation } from '../../core/wording/prompt.ts';
import { readReviewBrief } from '../contract/review-material.ts';
import type { RoleRunner } from '../session/attempt.ts';

/** An agent that reviews the plan for a material change, before a person does. */
export const planChallenger: RoleRunner = {
  form: CHALLENGE_RESULT,
  hasOwnTree: true,
  trustsRepoSettings: false,
  access: () => 'read',

  async brief({ ports, watch: { record } }, common) {
    const { result = 0, paths = [] } = record.work.plan ?? {};
    const [{ task }, text] = await Promise.all([readReviewBrief(ports, record), readPlanText(ports, record, result)]);
    return (resumed) =>
      resumed && common.briefed ? situation(common) : planChallengePrompt(common.issue, task, text, paths);
  },

  async conclude({ ports, watch, id, workspace }, _base, { finished }) {
    await saveResult(ports, watch.record, id.number, finished.result);
    const ended = await ports.records.endStep(watch.record, {
      type: 'plan-review-ended',
      attempt: id,
      end: { kind: 'reviewed' },
    });
    await removeWorkspace(workspace.folder);
    return ended;
  },

  giveUp: ({ ports, watch, id }, end) =>
    ports.records.endStep(watch.record, { type: 'plan-review-ended', attempt: id, end }),
};
