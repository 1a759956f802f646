import { allHandlersFinished, condition, continueAsNew, patched, setCurrentDetails, sleep } from '@temporalio/workflow';
import { issueId, sessionId } from '../../core/names.ts';
import { release, setUnderway } from '../../core/queue/changes.ts';
import { isBehindReviews, nextOutageRetry } from '../../core/queue/dispatch.ts';
import { type PackedQueue, pack, unpack } from '../../core/queue/packing.ts';
import { newQueue, type QueueSettings } from '../../core/queue/state.ts';
import { queueSummary } from '../../core/queue/view.ts';
import { plain } from '../../core/wording/markdown.ts';
import { persistent } from '../activities.ts';
import { historyIsLong } from '../messaging.ts';
import { setHandlers } from './handlers.ts';
import { announcePauses, correctReasons, loadPauses, storePauses } from './pauses.ts';
import { type Progress, SchedulerState } from './state.ts';

/** The token that Temporal gives with the last page. */
const LAST_PAGE = '';
/** A busy host must replay a whole run within a workflow task's 10 s. While it cannot, no Issue gets a slot. */
const EVENTS_PER_RUN = 400;

/** While nobody waits, a lost holder takes nobody's slot, so it is looked for this much less often. */
const QUIET_AUDIT_FACTOR = 30;

type SchedulerInput = { settings: QueueSettings } | { queue: PackedQueue; chores: Progress };

/** Decides which session runs next, and where. */
export async function scheduler(input: SchedulerInput): Promise<never> {
  const maxEvents = patched('short-scheduler-runs') ? EVENTS_PER_RUN : undefined;
  const state =
    'queue' in input
      ? new SchedulerState(unpack(input.queue), input.chores)
      : new SchedulerState(newQueue(input.settings), { auditAt: 0, rollCall: { before: Date.now(), sessions: 0 } });
  setHandlers(state);

  const watchOutages = async (): Promise<never> => {
    for (;;) await waitForOutageRetry(state);
  };
  const watchHolders = async (): Promise<never> => {
    await resync(state);
    for (;;) await audit(state);
  };
  const maintain = async (): Promise<never> => {
    state.progress.storedPauses ??= await loadPauses(state.queue);
    return Promise.race([watchHolders(), storePauses(state), announcePauses(state), correctReasons(state)]);
  };
  await Promise.race([grantUntilHistoryIsLong(state, maxEvents), watchOutages(), maintain()]);
  state.closing = true;
  await condition(() => state.sending === 0 && allHandlersFinished());
  return continueAsNew<typeof scheduler>({ queue: pack(state.queue), chores: state.progress });
}

async function grantUntilHistoryIsLong(state: SchedulerState, maxEvents?: number): Promise<void> {
  do {
    state.changed = false;
    state.grantSlots();
    setCurrentDetails([...queueSummary(state.queue).map(plain), state.note].filter(Boolean).join('\n\n'));
    await condition(() => state.changed || historyIsLong(maxEvents));
  } while (!historyIsLong(maxEvents));
}

/** A scheduler that was terminated left sessions behind, and those that run must be counted before any is added. */
async function resync(state: SchedulerState): Promise<void> {
  const { rollCall } = state.progress;
  if (!rollCall) return;
  const { settings } = state.queue;
  // A page at a time, as the answers of a long queue fill many histories.
  while (rollCall.page !== LAST_PAGE) {
    const { sessions, next } = await persistent(settings, 'Ask who holds a slot').callRoll(rollCall);
    rollCall.sessions += sessions;
    rollCall.page = next;
  }
  // A holder's answer can be behind those of a long queue, so the wait lasts while answers are still coming.
  const answers = (): number => state.queue.holders.length + state.queue.waiting.length;
  for (let heard = -1; heard < answers() && answers() < rollCall.sessions; ) {
    heard = answers();
    await sleep(settings.heartbeatTimeout);
  }
  delete state.progress.rollCall;
  state.changed = true;
}

async function waitForOutageRetry(state: SchedulerState): Promise<void> {
  const retryAt = nextOutageRetry(state.queue, Date.now());
  const comesSooner = (): boolean => nextOutageRetry(state.queue, Date.now()) < retryAt;
  if (retryAt === Number.POSITIVE_INFINITY) await condition(comesSooner);
  else await condition(comesSooner, retryAt - Date.now());
  state.changed = true;
}

/** Releases the slots of terminated sessions, and stops counting the pull requests of terminated Issues. */
async function audit(state: SchedulerState): Promise<void> {
  const { queue, progress } = state;
  await condition(() => queue.holders.length + queue.waiting.length > 0);
  if (queue.waiting.length === 0 && patched('audit-when-needed'))
    await condition(() => queue.waiting.length > 0, queue.settings.heartbeatTimeout * QUIET_AUDIT_FACTOR);
  if (progress.auditAt > Date.now()) await sleep(progress.auditAt - Date.now());
  progress.auditAt = Date.now() + queue.settings.heartbeatTimeout;

  const holders = queue.holders.map(({ ticket }) => ({ id: sessionId(ticket, ticket.session), nonce: ticket.nonce }));
  const stuckRepos = new Set(
    queue.waiting.filter((ticket) => isBehindReviews(queue, ticket)).map(({ repoId }) => repoId),
  );
  const reviews = [...stuckRepos].flatMap((repoId) =>
    (queue.underway[repoId] ?? []).map((number) => ({ repoId, number })),
  );
  const ids = [...holders.map(({ id }) => id), ...reviews.map(issueId)];
  const ended = ids.length > 0 ? await persistent(queue.settings, 'Look for lost holders').findEnded(ids) : [];
  for (const { id, nonce } of holders) if (ended.includes(id)) release(queue, { nonce }, Date.now());
  for (const review of reviews) if (ended.includes(issueId(review))) setUnderway(queue, { ...review, underway: false });
  state.changed = true;
}
