import { saveResult } from '../../adapters/store/results.ts';
import { removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { CHALLENGE_RESULT } from '../../config/agent-result.ts';
import { failChallenge } from '../../core/contract/challenge.ts';
import { openSession } from '../../core/record/sessions.ts';
import { challengePrompt } from '../../core/wording/contract.ts';
import { situation } from '../../core/wording/prompt.ts';
import { endOpenSession, type Part, writeFenced } from '../session/attempt.ts';
import { withText } from '../session/briefing.ts';

/** An agent that reviews the head. It is told the task, and nothing that the author said or thought. */
export const challenger: Part = {
  form: CHALLENGE_RESULT,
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
  async conclude(attempt, _base, _state, { result }) {
    const { ports, watch, fence, session, workspace } = attempt;
    await saveResult(ports, watch.record, fence, result);
    await writeFenced(attempt, (lane) => {
      if (lane.session?.number === session.number) Object.assign(lane, { result: fence, session: undefined });
    });
    await removeWorkspace(workspace.folder);
  },
  giveUp: (attempt, end) =>
    endOpenSession(attempt, end, (clean, work, record) => {
      if (clean.kind === 'failed') failChallenge(record, work, clean, attempt.ports.config, Date.now());
      else work.hold = clean.hold;
      if (clean.kind === 'halted' && work.challenge) openSession(record, work.challenge, 'retry');
    }),
};
