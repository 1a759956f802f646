import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { type Announced, documents } from '../adapters/store/document-kinds.ts';
import { type Document, updateDocument } from '../adapters/store/documents.ts';
import { readJournal } from '../adapters/store/journals.ts';
import { withDeadline } from '../adapters/temporal/signals.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import type { Status } from '../core/messages.ts';
import { issueName, noticeId, TASK_QUEUE } from '../core/names.ts';
import { type IssueData, type Notice, noticesOf, type PauseData } from '../core/notify/events.ts';
import { type DueEvent, dueIssueEvents, type IssueProgress } from '../core/notify/issue-events.ts';
import { duePauseEvents, type PauseProgress } from '../core/notify/pause-events.ts';
import { oneLine } from '../core/wording/text.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';

type OutboxPorts = Ports<'config' | 'store' | 'temporal'>;
export type NotifyPorts = OutboxPorts & Ports<'served' | 'redactor'>;

const MAX_REASON = 1000;

/** Starts a notification workflow for each new event of an Issue. It waits for neither GitHub nor a receiver. */
export async function announceIssue(ports: NotifyPorts, job: Job, record: IssueRecord, status: Status): Promise<void> {
  const { config, store, served, redactor } = ports;
  const [journal, listedName] =
    Object.keys(config.notify).length > 0
      ? await Promise.all([readJournal(store, record), served.listedName(record.repoId, record.repo)])
      : [];
  const { title = '', url = '' } = journal?.decision?.status ?? {};
  const dataOf = ({ reason, pull }: DueEvent): IssueData => ({
    repo: record.repo,
    issue: issueName(record),
    title,
    url,
    agent: record.run.agent ?? '',
    pullRequest: (pull && url.replace(/issues\/\d+$/, `pull/${pull}`)) || null,
    reason: redactor.line(reason, MAX_REASON),
  });

  const timestamp = new Date().toISOString();
  await announce<IssueProgress>(ports, job, documents.announced(record), (told) => {
    const { events, progress } = dueIssueEvents(record, status, told);
    const notices = events.flatMap((due) =>
      noticesOf({ id: due.id, type: due.type, timestamp, data: dataOf(due) }, config.notify, listedName),
    );
    return { progress, notices };
  });
}

/** `pauses` lists every pause that is in effect. */
export async function announcePauses(ports: OutboxPorts, job: Job, pauses: PauseData[]): Promise<void> {
  const brief = pauses.map((pause) => ({ ...pause, reason: oneLine(pause.reason, MAX_REASON) }));
  await announce<PauseProgress>(ports, job, documents.announcedPauses, (told) => {
    const { events, progress } = duePauseEvents(brief, Date.now(), told);
    return { progress, notices: events.flatMap((event) => noticesOf(event, ports.config.notify)) };
  });
}

/**
 * Progress and outbox change in one write, so a crash neither loses an event nor gives it a second id. Progress is
 * kept with no receiver too, so that one which is added later hears only of what follows.
 */
async function announce<Progress>(
  ports: OutboxPorts,
  job: Job,
  document: Document<Announced<Progress>>,
  advance: (told: Progress | undefined) => { progress: Progress; notices: Notice[] },
): Promise<void> {
  const { outbox } = await updateDocument(ports.store, document, (known) => {
    job.assertCurrent();
    const { progress, notices } = advance(known?.progress);
    return { progress, outbox: [...(known?.outbox ?? []), ...notices] };
  });
  if (outbox.length === 0) return;
  for (const notice of outbox) await ensureDelivery(ports, notice);
  const started = outbox.map(noticeId);
  await updateDocument(ports.store, document, (known) => ({
    ...known,
    outbox: (known?.outbox ?? []).filter((notice) => !started.includes(noticeId(notice))),
  }));
}

async function ensureDelivery({ temporal, config }: Ports<'config' | 'temporal'>, notice: Notice): Promise<void> {
  const start = (): Promise<unknown> =>
    temporal.workflow.start('notification', {
      workflowId: noticeId(notice),
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      taskQueue: TASK_QUEUE,
      args: [notice, config.recovery.backoff],
      staticSummary: `Tell ${notice.receiver}: ${notice.event.type}`,
    });
  await withDeadline(temporal, start).catch((error: unknown) => {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  });
}
