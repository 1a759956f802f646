import { FEATURES } from '../features.ts';
import { tally } from '../pull/checks.ts';
import { findCauses } from '../pull/ci-rules.ts';
import type { PullFacts } from '../pull/facts.ts';
import type { PullState, Snapshot } from '../snapshot.ts';
import { unblock } from './blockers.ts';
import { continueWork } from './continue-work.ts';
import { addMessage } from './conversation.ts';
import type { Context } from './handler.ts';
import { type IssueRecord, isActive, type Work } from './record.ts';
import { finishRun } from './run.ts';

export function notePullState(context: Context, { pull }: Snapshot): void {
  const { record } = context;
  const { delivery } = record.work;
  // A reading can be older than the move to a new branch.
  if (!pull || record.earlierPulls.includes(pull.number)) return;
  const { number, url, state, base } = pull;
  record.work.delivery = { ...delivery, state, pull: { number, url, base } };
  if (state === delivery.state) return;
  if (state === 'closed') finishRun(record, 'pull-closed', `Pull request ${number} was closed without a merge.`);
  if (state !== 'merged') return;
  finishRun(record, 'merged', `Pull request ${number} was merged.`);
  for (const feature of FEATURES) feature.onMerged?.(context, pull);
}

/** Adds new feedback to the messages. A person's also counts as a reply; a bot's does not. */
export function takeFeedback(record: IssueRecord, about: PullFacts): void {
  const { work } = record;
  const fresh = about.feedback.filter(({ id }) => !work.messages.some((message) => message.id === id));
  for (const { id, by, url } of fresh) addMessage(work, { id, kind: 'feedback', by, url, wakes: true });
  if (fresh.some(({ bot }) => !bot) && isActive(record)) continueWork(record, 'reply');
}

/** Notes what the checks, the reviews and the merge queue say of the head. */
export function watchHead(work: Work, pull: PullState, about: PullFacts): void {
  const { head, leftForPerson } = work.delivery;
  const approvedAt = Math.max(
    ...about.opinions.filter(({ approves, bot }) => approves && !bot).map(({ at }) => Date.parse(at)),
  );
  // GitHub's times are whole seconds.
  if (leftForPerson && approvedAt >= Math.floor(leftForPerson.at / 1000) * 1000) delete work.delivery.leftForPerson;
  if (!head) return;
  if (head.sha !== pull.headSha) {
    const { candidate } = work.change;
    // A person's commit may be the very fix.
    if (unblock(work, 'new-head')?.kind === 'unverified' && candidate)
      work.change = { state: 'syncing', cause: 'branch-moved', candidate };
    return;
  }

  const { gate } = about;
  if (head.mergeQueue?.at && gate?.headSha === head.sha && !gate.queued && gate.asOf === head.mergeQueue.at) {
    delete head.mergeQueue;
    const reason = `Pull request ${pull.number} left the merge queue without being merged.`;
    work.blocker ??= { kind: 'refused', reason };
  }
  if ('unreadable' in about.head || 'problems' in about.policy) return;
  const checks = tally(about.head.checks, about.rules.checks, about.policy);
  const { inherited } = findCauses(checks, about, head);
  if (inherited.length > 0) head.inherited = { base: about.baseSha, names: inherited.map(({ name }) => name) };
  if (!checks.green || checks.counted.length === 0) return;
  work.ciRepairs = 0;
  unblock(work, 'green-ci');
}
