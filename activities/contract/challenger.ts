import { saveResult } from '../../adapters/store/results.ts';
import { removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { CHALLENGE_RESULT } from '../../config/agent-result.ts';
import { challengePrompt } from '../../core/wording/contract.ts';
import { situation } from '../../core/wording/prompt.ts';
import type { RoleRunner } from '../session/attempt.ts';
import { withText } from '../session/briefing.ts';

/** An agent that reviews the head. It is told the task, and nothing that the author said or thought. */
export const challenger: RoleRunner = {
  form: CHALLENGE_RESULT,
  hasOwnTree: true,
  // The change under review could bring its own settings for the reviewer.
  trustsRepoSettings: false,
  access: () => 'read',
  review({ challenge }) {
    return challenge?.provider.class === 'native' ? { baseSha: challenge.baseSha } : undefined;
  },
  async brief(attempt, common) {
    const { messages, challenge, title } = attempt.watch.record.work;
    const task = messages.findLast(({ kind }) => kind === 'task');
    const text = task ? (await withText(attempt, task)).text : title;
    return (resumed) => {
      if (resumed && common.briefed) return situation(common);
      return challenge ? challengePrompt(common.issue, text, challenge) : '';
    };
  },
  async conclude({ ports, watch, id, workspace }, _base, { finished }) {
    await saveResult(ports, watch.record, id.number, finished.result);
    const event = { type: 'challenger-ended', attempt: id, end: { kind: 'reviewed' } } as const;
    const ended = await ports.records.endStep(watch.record, event);
    await removeWorkspace(workspace.folder);
    return ended;
  },
  giveUp: ({ ports, watch, id }, end) =>
    ports.records.endStep(watch.record, { type: 'challenger-ended', attempt: id, end }),
};
