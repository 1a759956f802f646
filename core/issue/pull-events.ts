import { featuresOf } from '../features.ts';
import { isAtOrAfter } from '../github-time.ts';
import { awaitsReceipt, writeReceipt } from '../pull/after-merge.ts';
import { tally } from '../pull/checks.ts';
import { findCauses } from '../pull/ci-rules.ts';
import type { PullFacts } from '../pull/facts.ts';
import { expectNewChecks, noteWaits } from '../pull/waits.ts';
import type { PullState, Snapshot } from '../snapshot.ts';
import { unblock } from './blockers.ts';
import { addMessage } from './conversation.ts';
import type { PullEvent } from './events.ts';
import { markTold } from './feedback.ts';
import { always, type Context, type Handlers, on } from './handler.ts';
import { type IssueRecord, isActive } from './record.ts';
import { finishRun } from './run.ts';
import { openSession } from './sessions.ts';
import type { Head } from './state.ts';

function headAt({ work: { delivery } }: IssueRecord, { sha }: { sha: string }): Head | false {
  return delivery.head?.sha === sha && delivery.head;
}

export const pullHandlers: Handlers<PullEvent> = {
  'ci-rerun': on(headAt, (head, { suite, checks }, { now }) => {
    if (head.rerunSuites.includes(suite)) return;
    head.rerunSuites.push(suite);
    head.rerunChecks.push(...checks);
    if (checks.length > 0) head.since = now;
  }),
  'ci-repair-started': on(
    (record, event) =>
      isActive(record) && !record.work.session && record.lastSession === event.lastSession && headAt(record, event),
    (head, { message, failed, isAboutText }, { record }) => {
      head.repairing = failed;
      addMessage(record.work, { id: message, kind: 'ci', by: 'Control', wakes: true, isAboutText });
      record.work.ciRepairs += 1;
      openSession(record, record.work, 'ci');
    },
  ),
  'answers-posted': on(always, ({ work }, { ids }, { now }) => markTold(work, ids, now)),
  'withdrawal-posted': on(
    ({ work }) => work.delivery.withdrawn,
    (withdrawn) => (withdrawn.told = true),
  ),
  'replaced-pull-closed': on(
    ({ work: { replaces } }, { number }) => replaces?.number === number && replaces,
    (replaces) => (replaces.closed = true),
  ),
  'head-measured': on(always, ({ work: { change, delivery } }, { sha, measure, examination }) => {
    for (const { verdict } of [change, delivery])
      if (verdict?.sha === sha) Object.assign(verdict, { measure, examination: verdict.examination ?? examination });
  }),
  'merge-result-passed': on(headAt, (head, { result }) => (head.mergeResult = result)),
  'merge-result-failed': on(headAt, (head) => (head.failsWithBase = true)),
  'merge-accepted': on(headAt, (head, { checks }) => (head.mergedWith = checks)),
  'entering-merge-queue': on(headAt, (head) => (head.mergeQueue ??= { state: 'entering' })),
  'entered-merge-queue': on(headAt, (head, _, { now }) => {
    head.mergeQueue = { state: 'queued', at: now };
    head.since = now;
  }),
  'left-merge-queue': on(headAt, (head) => delete head.mergeQueue),
  'merge-confirmed': on(
    (record, { found }) => awaitsReceipt(record) && record.work.delivery.pull?.number === found.pullRequest && record,
    (record, { found }, { settings }) => record.receipts.push(writeReceipt(record, found, settings)),
  ),
};

export function notePullState(context: Context, { pull }: Snapshot): void {
  const { record, settings, now } = context;
  const { delivery } = record.work;
  // A reading can be older than the move to a new branch.
  if (!pull || record.earlierPulls.includes(pull.number)) return;
  const { number, url, state, base } = pull;
  record.work.delivery = { ...delivery, state, pull: { number, url, base } };
  const { head } = delivery;
  const isOffered = state === 'open' && (delivery.state === 'closed' || (head?.wasDraft && !pull.draft));
  if (head && isOffered) expectNewChecks(head, settings.pull_requests.checks_grace, now);
  if (head) head.wasDraft = pull.draft;
  if (state === delivery.state) return;
  if (state === 'closed') finishRun(record, 'pull-closed', `Pull request ${number} was closed without a merge.`);
  if (state !== 'merged') return;
  for (const feature of featuresOf(record)) feature.onMerged?.(context, pull);
  finishRun(record, 'merged', `Pull request ${number} was merged.`);
}

/** Notes what the checks, the reviews and the merge queue say of the head. */
export function watchHead({ record: { work }, now }: Context, pull: PullState, about: PullFacts): void {
  if (work.delivery.pull)
    work.delivery.approvedCommits = { ...about.approvedCommits, ...work.delivery.approvedCommits };
  const { head, leftForPerson } = work.delivery;
  const approvals = about.opinions.filter(({ approves, bot }) => approves && !bot);
  if (leftForPerson && approvals.some(({ at }) => isAtOrAfter(at, leftForPerson.at)))
    delete work.delivery.leftForPerson;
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
  noteWaits(head, { pull, about, policy: about.policy, checks }, now);
  const { inherited } = findCauses(checks, about, head);
  if (inherited.length > 0) head.inherited = { base: about.baseSha, names: inherited.map(({ name }) => name) };
  if (!checks.green || checks.counted.length === 0) return;
  work.ciRepairs = 0;
  unblock(work, 'green-ci');
}
