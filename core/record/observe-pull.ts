import { ensureOutcome } from '../contract/outcome.ts';
import { tally } from '../pull/checks.ts';
import { findCauses } from '../pull/ci-rules.ts';
import type { PullFacts } from '../pull/facts.ts';
import type { PullState, Snapshot } from '../snapshot.ts';
import type { IssueRecord, Run } from './record.ts';
import { addMessage, awaitsReply, resumeWork } from './steer.ts';
import type { Work } from './work.ts';

export function notePullState(record: IssueRecord, { pull }: Snapshot, now: number): void {
  const { run, work } = record;
  // A reading can be older than the move to a new branch.
  if (!run || !work || !pull || record.earlierPulls.includes(pull.number)) return;
  const { number, url, state, base } = pull;
  const changed = work.pull?.state !== state;
  work.pull = { number, url, state, base };
  if (changed && state === 'merged') {
    run.end = { kind: 'merged', reason: `Pull request ${number} was merged.` };
    ensureOutcome(record).delivered = { at: pull.closedAt ?? new Date(now).toISOString(), headSha: pull.headSha };
  }
  if (changed && state === 'closed') {
    run.end = { kind: 'pull-closed', reason: `Pull request ${number} was closed without a merge.` };
  }
}

/** Enters new feedback in the ledger. A person's also answers what waited for one; a bot's does not. */
export function takeFeedback(record: IssueRecord, run: Run, work: Work, about: PullFacts): void {
  const fresh = about.feedback.filter(({ id }) => !work.messages.some((message) => message.id === id));
  for (const { id, by, url } of fresh) addMessage(work, { id, kind: 'feedback', by, url, wakes: true });
  if (fresh.some(({ bot }) => !bot) && !run.end && (!work.hold || awaitsReply(work))) resumeWork(record, work, false);
}

/** Notes what the checks, the reviews and the merge queue say of the head. */
export function watchHead(work: Work, pull: PullState, about: PullFacts): void {
  const { head, handed } = work;
  const approvedAt = Math.max(
    ...about.opinions.filter(({ approves, bot }) => approves && !bot).map(({ at }) => Date.parse(at)),
  );
  // GitHub's times are whole seconds.
  if (handed && approvedAt >= Math.floor(handed.at / 1000) * 1000) delete work.handed;
  if (!head) return;
  if (head.sha !== pull.headSha) {
    if (work.hold?.kind === 'ci') delete work.hold;
    // A person's commit may be the very fix.
    if (work.hold?.kind === 'unverified') Object.assign(work, { hold: undefined, verdict: undefined, overtaken: true });
    return;
  }

  if (
    head.queued &&
    about.gate?.headSha === head.sha &&
    about.gate.queued === false &&
    about.gate.asOf === head.queued
  ) {
    delete head.queued;
    work.hold ??= { kind: 'refused', reason: `Pull request ${pull.number} left the merge queue without being merged.` };
  }
  if ('unreadable' in about.head || 'problems' in about.policy) return;
  const checks = tally(about.head.checks, about.rules.checks, about.policy);
  const { inherited } = findCauses(checks, about, head);
  if (inherited.length > 0) head.inherited = { base: about.baseSha, names: inherited.map(({ name }) => name) };
  if (!checks.green || checks.counted.length === 0) return;
  work.ciRepairs = 0;
  if (work.hold?.kind === 'ci') delete work.hold;
}
