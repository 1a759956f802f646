import {
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  executeChild,
  isCancellation,
  setCurrentDetails,
  setHandler,
  sleep,
  uuid4,
} from '@temporalio/workflow';
import { backoff } from '../core/backoff.ts';
import { CHALLENGE } from '../core/contract/challenge.ts';
import { FAN_IN } from '../core/graph/state.ts';
import { ISSUE_SIGNALS, ROLL_CALL_SIGNAL, SCHEDULER_SIGNALS, SESSION_SIGNALS, STATUS_QUERY } from '../core/messages.ts';
import { graphId, issueId, issueName, SCHEDULER_ID, sessionId } from '../core/names.ts';
import { type Enqueue, type Grant, NEW_WORK_RANK, type Release } from '../core/queue/state.ts';
import type { AttemptOutcome, SessionInput } from '../core/workflow-inputs.ts';
import { onHost, persistent } from './activities.ts';
import { timedOut } from './failures.ts';
import { historyIsLong, notify } from './messaging.ts';

/** One stay in the queue, and the slot that it led to. */
interface Visit {
  request: Enqueue;
  grant?: Grant;
  /** The scheduler has lost its queue and must be told again. */
  forgotten: boolean;
  running?: CancellationScope;
  handedOver?: boolean;
}

/** Takes a slot, runs the session on the host that came with it, and queues again until the session is over. */
export async function session(input: SessionInput): Promise<void> {
  const { issue, repoNames, step } = input;
  let visit: Visit | undefined;
  let { host, rank } = step;

  setHandler(defineSignal<[Grant]>(SESSION_SIGNALS.grant), async (grant) => {
    if (visit && grant?.nonce === visit.request.ticket.nonce) visit.grant ??= grant;
    else await release({ nonce: grant?.nonce });
  });
  setHandler(defineSignal(ROLL_CALL_SIGNAL), () => {
    if (visit) visit.forgotten = true;
  });
  setHandler(defineSignal(SESSION_SIGNALS.handOver), () => {
    if (visit) visit.handedOver = true;
    visit?.running?.cancel();
  });
  setHandler(defineQuery(STATUS_QUERY), () => ({ session: step.session, host: visit?.grant?.host ?? null }));

  while (!historyIsLong()) {
    const { session, since, endpoint, agent, node, resources } = step;
    const nonce = uuid4().replaceAll('-', '').slice(0, 12);
    const { repoId, number } = issue;
    const ticket = { repoId, number, session, nonce, rank, since, endpoint, agent, host, node, resources };
    visit = { request: { ticket, repoNames }, forgotten: false };
    let ended: AttemptOutcome | undefined;
    try {
      const grant = await waitForSlot(input, visit);
      if (!grant) break;
      ended = await run(input, visit, grant);
      if (ended.outcome === 'over') return;
      // Work that was cut short has started, and goes ahead of new work.
      if (ended.outcome === 'interrupted') rank %= NEW_WORK_RANK;
      host = ended.outcome === 'interrupted' ? grant.host : ended.host;
    } finally {
      visit = undefined;
      await release({ nonce, outage: ended?.outcome === 'paused' ? ended.outage : undefined });
    }
  }
  // The next run would not hear of a cancel that came while the slot was being released.
  if (CancellationScope.current().consideredCancelled) return;
  await continueAsNew<typeof session>({ ...input, step: { ...step, host, rank } });
}

function release(what: Release): Promise<boolean> {
  return notify(SCHEDULER_ID, SCHEDULER_SIGNALS.release, what);
}

async function show({ issue, step }: SessionInput, waiting: string | undefined): Promise<void> {
  setCurrentDetails(waiting ?? 'Running');
  const isInGraph = step.node !== undefined && step.node !== CHALLENGE;
  await notify(isInGraph ? graphId(issue) : issueId(issue), ISSUE_SIGNALS.waiting, waiting ?? null, step.session);
}

/** Gives up, without a grant, when the history has grown long. */
async function waitForSlot(input: SessionInput, visit: Visit): Promise<Grant | undefined> {
  for (let refusals = 0; !visit.grant && !historyIsLong(); ) {
    visit.forgotten = false;
    const { admitted, waiting } = await persistent(input.timing, 'Join the queue').enqueue(visit.request);
    if (waiting && !visit.grant && (admitted || refusals === 0)) await show(input, waiting);
    if (admitted) await condition(() => visit.grant !== undefined || visit.forgotten);
    else await sleep(backoff(input.timing.backoff, ++refusals));
  }
  return visit.grant;
}

async function run(input: SessionInput, visit: Visit, { host, nonce, probes }: Grant): Promise<AttemptOutcome> {
  const { issue, step, timing } = input;
  if (visit.handedOver) return { outcome: 'interrupted' };
  const whole = CancellationScope.current();
  visit.running = new CancellationScope();
  const attempt = visit.running.run(() => {
    const work = { issue, session: step.session, node: step.node, nonce, probes };
    if (step.node === FAN_IN) return onHost(host, timing, "Integrate the nodes' work").fanIn(work);
    return onHost(host, timing, `Run ${step.node ?? 'the agent'}`).runSession(work);
  });
  // A probe will probably meet the outage again, and the Issue's comment should not flicker with each.
  const showing = new CancellationScope();
  showing.run(() => attend(input, visit, host, probes.length > 0)).catch(unlessCancelled);

  try {
    const ended = await attempt;
    return whole.consideredCancelled ? { outcome: 'over' } : ended;
  } catch (error) {
    if (whole.consideredCancelled) return { outcome: 'over' };
    if (isCancellation(error) || timedOut(error)) return { outcome: 'interrupted' };
    throw error;
  } finally {
    showing.cancel();
  }
}

async function attend(input: SessionInput, visit: Visit, host: string, isProbe: boolean): Promise<void> {
  if (isProbe) await condition(() => visit.forgotten, input.timing.heartbeatTimeout);
  await show(input, undefined);
  for (;;) {
    await condition(() => visit.forgotten);
    visit.forgotten = false;
    await persistent(input.timing, 'Tell the scheduler of this slot').enqueue({ ...visit.request, holding: host });
  }
}

function unlessCancelled(error: unknown): void {
  if (!isCancellation(error)) throw error;
}

/** Runs a session as a child of this workflow. */
export function runAsChild(input: SessionInput): Promise<void> {
  const { issue, step } = input;
  return executeChild<typeof session>('session', {
    workflowId: sessionId(issue, step.session),
    args: [input],
    staticSummary: `Session ${step.session} of ${issueName(issue)}${step.node ? `: ${step.node}` : ''}`,
    parentClosePolicy: 'REQUEST_CANCEL',
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  });
}
