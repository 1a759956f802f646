import { awaitsReceipt, writeReceipt } from '../pull/after-merge.ts';
import { addMessage } from './conversation.ts';
import type { PullEvent } from './events.ts';
import { markTold } from './feedback.ts';
import { always, type Handlers, on } from './handler.ts';
import { type IssueRecord, isActive } from './record.ts';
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
    (_, { message }, { record }) => {
      addMessage(record.work, { id: message, kind: 'ci', by: 'Control', wakes: true });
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
  'head-measured': on(always, ({ work: { change, delivery } }, { sha, measure }) => {
    for (const { verdict } of [change, delivery]) if (verdict?.sha === sha) verdict.measure = measure;
  }),
  'merge-result-passed': on(headAt, (head, { result }) => (head.mergeResult = result)),
  'merge-result-failed': on(headAt, (head) => (head.failsWithBase = true)),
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
