import { allHandlersFinished, condition, continueAsNew, setCurrentDetails, sleep } from '@temporalio/workflow';
import { issueId, sessionId } from '../../core/names.ts';
import { release, setUnderway } from '../../core/queue/changes.ts';
import { isBehindReviews, nextOpening } from '../../core/queue/dispatch.ts';
import { type PackedQueue, pack, unpack } from '../../core/queue/packing.ts';
import { newQueue, type Queue, type QueueSettings } from '../../core/queue/state.ts';
import { queueSummary } from '../../core/queue/view.ts';
import { persistent } from '../activities.ts';
import { historyIsLong } from '../messaging.ts';
import { Desk } from './desk.ts';
import { listen } from './handlers.ts';

type SchedulerInput = { settings: QueueSettings } | { queue: PackedQueue; auditAt: number };

/** Decides which session runs next, and where. */
export async function scheduler(input: SchedulerInput): Promise<never> {
  const desk = new Desk('queue' in input ? unpack(input.queue) : newQueue(input.settings));
  const { queue } = desk;
  const clock = { auditAt: 'queue' in input ? input.auditAt : 0 };
  desk.open = 'queue' in input;
  listen(desk);
  if (!desk.open) await gatherSessions(queue);
  desk.open = true;

  const tick = async (): Promise<never> => {
    for (;;) await awaitOpening(desk);
  };
  const check = async (): Promise<never> => {
    for (;;) await audit(desk, clock);
  };
  await Promise.race([serve(desk), tick(), check()]);
  desk.open = false;
  await condition(() => desk.sending === 0 && allHandlersFinished());
  return continueAsNew<typeof scheduler>({ queue: pack(queue), ...clock });
}

async function serve(desk: Desk): Promise<void> {
  do {
    desk.changed = false;
    desk.grantSlots();
    setCurrentDetails([queueSummary(desk.queue), desk.note].filter(Boolean).join('\n\n'));
    await condition(() => desk.changed || historyIsLong());
  } while (!historyIsLong());
}

/** A scheduler that was terminated left sessions behind, and those that run must be counted before any is added. */
async function gatherSessions({ settings }: Queue): Promise<void> {
  const sessions = await persistent(settings, 'Ask who holds a slot').callRoll();
  if (sessions > 0) await sleep(settings.heartbeatTimeout);
}

async function awaitOpening(desk: Desk): Promise<void> {
  const opening = nextOpening(desk.queue, Date.now());
  const comesSooner = (): boolean => nextOpening(desk.queue, Date.now()) < opening;
  if (opening === Number.POSITIVE_INFINITY) await condition(comesSooner);
  else await condition(comesSooner, opening - Date.now());
  desk.changed = true;
}

/** Takes back what terminated workflows could not give back. */
async function audit(desk: Desk, clock: { auditAt: number }): Promise<void> {
  const { queue } = desk;
  await condition(() => queue.holders.length + queue.waiting.length > 0);
  if (clock.auditAt > Date.now()) await sleep(clock.auditAt - Date.now());
  clock.auditAt = Date.now() + queue.settings.heartbeatTimeout;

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
  desk.changed = true;
}
