import { graphAtWork } from '../graph/repairs.ts';
import { statesOf } from '../graph/state.ts';
import { approvalOf, type IssueRecord } from '../issue/record.ts';
import type { Blocker, FinishCause, StopCause } from '../issue/state.ts';
import type { Phase, Status } from '../messages.ts';
import { short } from '../names.ts';

const RETRY = 'comment `/control retry`';
const TELL = '`/control tell TEXT` gives the agent new directions';

const AFTER_BLOCKER: Record<Blocker['kind'], string> = {
  question: 'answer the question on this Issue in a comment, and the agent continues.',
  blocked: 'reply in a comment to what the agent says above, and the agent continues.',
  'no-change': 'reply in a comment to send the agent back to work, or remove the label.',
  ci: 'reply in a comment to send the agent back to work, or push a fix. If a re-run passes, Control continues by itself.',
  budget: `ask whoever runs Control to raise the budget if it is too small, then ${RETRY} or add the label again. The work so far is kept.`,
  failing: `${RETRY} to try again. The work so far is kept.`,
  setup: `fix the command in \`.github/control.yaml\`, or ask whoever runs Control for what is missing, then ${RETRY}.`,
  policy: `fix \`.github/control.yaml\` on the base branch, then ${RETRY}.`,
  graph: `fix the \`control-graph\` block in this Issue's description, which splits the work into steps, then remove the label and add it again. If the mistake is under \`teams\` in \`.github/control.yaml\`, fix it there and ${RETRY}.`,
  provider: `ask whoever runs Control to look at the agent or tool that is named above, then ${RETRY}.`,
  unsupported: `remove the label, or ${RETRY} once the repository has changed.`,
  unverified: `${RETRY} to check again and allow more repairs; ${TELL}.`,
  protected: 'comment `/control allow PATH` to accept it, or `/control retry` to have the agent take it out.',
  outsider: `read the change in Control's comment here, then comment \`/control approve SHA\` to have it pushed; ${TELL}.`,
  rejected: `${RETRY} to have the agent take it out; ${TELL}.`,
  refused: `remove the cause, then ${RETRY}; ${TELL}. The commit is kept.`,
  damaged: `${RETRY} to continue. Whoever runs Control should check the disk or the bucket.`,
  withdrawn: `${RETRY} to continue on a new branch, in a new pull request that has only the change. This one is then closed.`,
};

const AFTER_NODE = `${RETRY} to run the nodes that did not pass again. \`/control tell --node NODE TEXT\` directs one, and without \`--node\` the coordinator.`;

const RELABEL = 'remove the label and add it again';

const AFTER_END: Record<StopCause | FinishCause, string | undefined> = {
  refused: `read the Issue as it is now, then ${RELABEL}.`,
  unlabelled: 'add the label again to continue. The work so far is kept.',
  closed: `to continue, reopen the Issue and ${RETRY}.`,
  gone: `${RETRY} to continue.`,
  command: `${RETRY} to continue. The work so far is kept.`,
  terminated: `${RETRY} to continue. The work so far is kept.`,
  expired: `to start afresh, ${RELABEL}.`,
  'pull-closed': `to start afresh, ${RELABEL}.`,
  merged: undefined,
  answered: `to ask more, or to have something changed, comment and then ${RELABEL}.`,
};

/** What a person with write access can do about a run that has ended or is blocked. */
export function nextForPerson(record: IssueRecord): string | undefined {
  const { run, work, adopted } = record;
  if (run.cause === 'refused' && approvalOf(record)?.isOnRefusedPull) return 'remove the label.';
  if (!adopted) return nextForIssue(record);
  if (run.cause === 'pull-closed') return `to continue, reopen the pull request, ${RELABEL}.`;
  if (!run.cause && work.blocker?.kind === 'withdrawn')
    return 'rebase the branch so that it no longer has that commit.';
  return nextForIssue(record)?.replaceAll('Issue', 'pull request');
}

function nextForIssue({ run, work }: IssueRecord): string | undefined {
  if (run.cause) return AFTER_END[run.cause];
  if (work.blocker) return AFTER_BLOCKER[work.blocker.kind].replace('SHA', short(work.change.candidate?.sha ?? 'SHA'));
  const graph = graphAtWork(work);
  const states = graph ? [...statesOf(graph).values()] : [];
  return states.some((state) => ['failed', 'rejected', 'stopped'].includes(state)) ? AFTER_NODE : undefined;
}

const BY_PHASE: Record<Phase, string> = {
  blocked: 'Finish the Issues that block it, or remove the dependency on GitHub.',
  queued:
    'It starts by itself once the reason above has passed. A pause ends with `resume`; limits are in control.yaml.',
  working: 'Nothing is needed: the agent is at work.',
  verifying: 'Nothing is needed: Control is checking and publishing the work.',
  'in-review': 'Give the pull request what the reason above names. Control notices by itself.',
  merging: 'Nothing is needed: Control is merging it.',
  'needs-you': 'Do what the reason above asks. Control notices by itself.',
  stopped: 'Add the label, or use `run`, to start it.',
  done: 'Nothing is needed: it is delivered.',
};

export function whatUnblocks(record: IssueRecord, { phase, need }: Status): string {
  if (phase === 'working' && need) return 'A node waits for a person to approve its effect, while the others work.';
  if (phase === 'needs-you' && record.run.cause === 'merged')
    return 'Do what the reason above asks, or use `dismiss` once it has been seen to.';
  const next = nextForPerson(record);
  return next ? `On the ${record.adopted ? 'pull request' : 'Issue'}: ${next}` : BY_PHASE[phase];
}
