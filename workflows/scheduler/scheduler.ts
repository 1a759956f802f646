import { allHandlersFinished, condition, continueAsNew, setCurrentDetails, sleep } from '@temporalio/workflow';
import { issueId, sessionId } from '../../core/names.ts';
import { release, setUnderway } from '../../core/queue/changes.ts';
import { isBehindReviews, nextOpening } from '../../core/queue/dispatch.ts';
import { type PackedQueue, pack, unpack } from '../../core/queue/packing.ts';
import { newQueue, type QueueSettings } from '../../core/queue/state.ts';
import { queueSummary } from '../../core/queue/view.ts';
import { persistent } from '../activities.ts';
import { historyIsLong } from '../messaging.ts';
import { Desk } from './desk.ts';
import { listen } from './handlers.ts';
import { keepPauses, recallPauses, tellPauses } from './pauses.ts';

/** The token that Temporal gives with the last page. */
const LAST_PAGE = '';

/** How far a scheduler that started empty has got with asking the workflows that were there before it. */
interface RollCall {
  before: number;
  /** Temporal's token for the next page of them. */
  page?: string;
  sessions: number;
}

/** What goes on beside the queue, and is carried with it through continue-as-new. */
interface Chores {
  auditAt: number;
  rollCall?: RollCall;
  storedPauses?: string;
  toldPauses?: string;
}

type SchedulerInput = { settings: QueueSettings } | { queue: PackedQueue; chores: Chores };

/** Decides which session runs next, and where. */
export async function scheduler(input: SchedulerInput): Promise<never> {
  const desk = new Desk('queue' in input ? unpack(input.queue) : newQueue(input.settings));
  const chores: Chores =
    'queue' in input ? input.chores : { auditAt: 0, rollCall: { before: Date.now(), sessions: 0 } };
  desk.counted = !chores.rollCall;
  listen(desk);

  const tick = async (): Promise<never> => {
    for (;;) await awaitOpening(desk);
  };
  const check = async (): Promise<never> => {
    await callRoll(desk, chores);
    for (;;) await audit(desk, chores);
  };
  const keepHouse = async (): Promise<never> => {
    chores.storedPauses ??= await recallPauses(desk.queue);
    return Promise.race([check(), keepPauses(desk.queue, chores), tellPauses(desk.queue, chores)]);
  };
  await Promise.race([serve(desk), tick(), keepHouse()]);
  desk.closing = true;
  await condition(() => desk.sending === 0 && allHandlersFinished());
  return continueAsNew<typeof scheduler>({ queue: pack(desk.queue), chores });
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
async function callRoll(desk: Desk, chores: Chores): Promise<void> {
  const { rollCall } = chores;
  if (!rollCall) return;
  const { settings } = desk.queue;
  // A page at a time, as the answers of a long queue fill many histories.
  while (rollCall.page !== LAST_PAGE) {
    const { sessions, next } = await persistent(settings, 'Ask who holds a slot').callRoll(rollCall);
    rollCall.sessions += sessions;
    rollCall.page = next;
  }
  // A holder's answer can be behind those of a long queue, so the wait lasts while answers are still coming.
  const answers = (): number => desk.queue.holders.length + desk.queue.waiting.length;
  for (let heard = -1; heard < answers() && answers() < rollCall.sessions; ) {
    heard = answers();
    await sleep(settings.heartbeatTimeout);
  }
  delete chores.rollCall;
  desk.counted = true;
  desk.changed = true;
}

async function awaitOpening(desk: Desk): Promise<void> {
  const opening = nextOpening(desk.queue, Date.now());
  const comesSooner = (): boolean => nextOpening(desk.queue, Date.now()) < opening;
  if (opening === Number.POSITIVE_INFINITY) await condition(comesSooner);
  else await condition(comesSooner, opening - Date.now());
  desk.changed = true;
}

/** Takes back what terminated workflows could not give back. */
async function audit(desk: Desk, chores: Chores): Promise<void> {
  const { queue } = desk;
  await condition(() => queue.holders.length + queue.waiting.length > 0);
  if (chores.auditAt > Date.now()) await sleep(chores.auditAt - Date.now());
  chores.auditAt = Date.now() + queue.settings.heartbeatTimeout;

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
