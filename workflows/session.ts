import {
  CancellationScope,
  condition,
  continueAsNew,
  executeChild,
  isCancellation,
  patched,
  setCurrentDetails,
  setHandler,
  sleep,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { backoff } from '../core/backoff.ts';
import { parseRole } from '../core/issue/role.ts';
import { graphId, issueId, issueName, SCHEDULER_ID, sessionId } from '../core/names.ts';
import { type Enqueue, type Grant, NEW_WORK_RANK, type Release } from '../core/queue/state.ts';
import type { AttemptOutcome, SessionInput, Timing } from '../core/step.ts';
import { onHost, persistent } from './activities.ts';
import { performOnCommit } from './commit-steps.ts';
import { faultOf, lostItsWorker } from './failures.ts';
import * as messages from './messages.ts';
import { historyIsLong, sendSignal } from './messaging.ts';

const CANCELLED = { outcome: 'over', ended: 'cancelled', summary: 'The session was cancelled.' } as const;
const CHECKED = { outcome: 'over', ended: 'checked', summary: 'The checks have released their resources.' } as const;
const INTERRUPTED = { outcome: 'interrupted', ended: 'interrupted', summary: 'The attempt was cut short.' } as const;

/** One request for a slot, and the slot that it led to. */
interface SlotRequest {
  entry: Enqueue;
  grant?: Grant;
  /** The scheduler has lost its queue and must be told again. */
  mustResync: boolean;
  running?: CancellationScope;
  handedOver?: boolean;
}

/** Takes a slot, runs the session on the host that came with it, and queues again until the session is over. */
export async function session(input: SessionInput): Promise<AttemptOutcome> {
  const { issue, repoNames, step } = input;
  let request: SlotRequest | undefined;
  let { host, rank } = step;

  setHandler(messages.grantSignal, async (grant) => {
    if (request && grant?.nonce === request.entry.ticket.nonce) request.grant ??= grant;
    else await release({ nonce: grant?.nonce });
  });
  setHandler(messages.resyncSignal, () => {
    if (request) request.mustResync = true;
  });
  setHandler(messages.handOverSignal, () => {
    if (request) request.handedOver = true;
    request?.running?.cancel();
  });
  setHandler(messages.sessionStatusQuery, () => ({ session: step.session, host: request?.grant?.host ?? null }));

  while (!historyIsLong()) {
    const { session, since, endpoint, agent, node, resources } = step;
    const nonce = uuid4().replaceAll('-', '').slice(0, 12);
    const { repoId, number } = issue;
    const ticket = { repoId, number, session, nonce, rank, since, endpoint, agent, host, node, resources };
    request = { entry: { ticket, repoNames }, mustResync: false };
    let ended: AttemptOutcome | undefined;
    try {
      const grant = await waitForSlot(input, request);
      if (!grant) break;
      ended = await runAttempt(input, request, grant);
      if (ended.outcome === 'over') return ended;
      // Work that was cut short has started, and goes ahead of new work.
      if (ended.outcome === 'interrupted') rank %= NEW_WORK_RANK;
      host = ended.outcome === 'interrupted' ? grant.host : ended.host;
    } finally {
      request = undefined;
      await release({ nonce, outage: ended?.outcome === 'paused' ? ended.outage : undefined });
    }
  }
  // The next run would not hear of a cancel that came while the slot was being released.
  if (CancellationScope.current().consideredCancelled) return CANCELLED;
  return continueAsNew<typeof session>({ ...input, step: { ...step, host, rank } });
}

function release(what: Release): Promise<boolean> {
  return sendSignal(SCHEDULER_ID, messages.releaseSignal, what);
}

async function reportWaiting({ issue, step }: SessionInput, waiting: string | undefined): Promise<void> {
  setCurrentDetails(waiting ?? 'Running');
  const isInGraph = workflowInfo().parent?.workflowId === graphId(issue);
  await sendSignal(
    isInGraph ? graphId(issue) : issueId(issue),
    messages.sessionWaitingSignal,
    waiting ?? null,
    step.session,
  );
}

/** Gives up, without a grant, when the history has grown long. */
async function waitForSlot(input: SessionInput, request: SlotRequest): Promise<Grant | undefined> {
  for (let refusals = 0; !request.grant && !historyIsLong(); ) {
    request.mustResync = false;
    const { admitted, waiting } = await persistent(input.timing, 'Join the queue').enqueue(request.entry);
    if (waiting && !request.grant && (admitted || refusals === 0)) await reportWaiting(input, waiting);
    if (admitted) await condition(() => request.grant !== undefined || request.mustResync);
    else await sleep(backoff(input.timing.backoff, ++refusals));
  }
  return request.grant;
}

async function runAttempt(
  input: SessionInput,
  request: SlotRequest,
  { host, nonce, probes }: Grant,
): Promise<AttemptOutcome> {
  const { issue, step, timing } = input;
  if (request.handedOver) return INTERRUPTED;
  const workflow = CancellationScope.current();
  request.running = new CancellationScope();
  const attempt = request.running.run((): Promise<AttemptOutcome> => {
    if (step.checks) return performOnCommit(step.checks, issue, timing).then(() => CHECKED);
    const work = { issue, session: step.session, node: step.node, nonce, probes };
    if (parseRole(step.node).kind === 'fan-in') return onHost(host, timing, "Integrate the nodes' work").fanIn(work);
    return onHost(host, timing, `Run ${step.node ?? 'the agent'}`).runSession(work);
  });
  let isOnHost = !step.checks;
  request.running.cancelRequested.catch(() => isOnHost && hurryCancel(host, timing));
  // A probe will probably meet the outage again, and the Issue's comment should not flicker with each.
  const reporting = new CancellationScope();
  reporting.run(() => reportRunning(input, request, host, probes.length > 0)).catch(unlessCancelled);

  try {
    const ended = await attempt;
    return workflow.consideredCancelled ? CANCELLED : ended;
  } catch (error) {
    if (workflow.consideredCancelled) return CANCELLED;
    if (isCancellation(error) || lostItsWorker(error)) return INTERRUPTED;
    throw error;
  } finally {
    isOnHost = false;
    reporting.cancel();
  }
}

/** A cancel reaches the host only with the reply to a heartbeat. */
function hurryCancel(host: string, timing: Timing): void {
  if (!patched('heartbeat-on-cancel')) return;
  CancellationScope.nonCancellable(() => onHost(host, timing, 'Pass the cancel on').heartbeatNow()).catch(faultOf);
}

/** Says that the session runs, and tells a new scheduler of its slot. */
async function reportRunning(input: SessionInput, request: SlotRequest, host: string, isProbe: boolean): Promise<void> {
  if (isProbe) await condition(() => request.mustResync, input.timing.heartbeatTimeout);
  await reportWaiting(input, undefined);
  for (;;) {
    await condition(() => request.mustResync);
    request.mustResync = false;
    await persistent(input.timing, 'Tell the scheduler of this slot').enqueue({ ...request.entry, holding: host });
  }
}

function unlessCancelled(error: unknown): void {
  if (!isCancellation(error)) throw error;
}

/** Runs a session as a child of this workflow. */
export function runAsChild(input: SessionInput): Promise<AttemptOutcome> {
  const { issue, step } = input;
  return executeChild<typeof session>('session', {
    workflowId: sessionId(issue, step.session),
    args: [input],
    staticSummary: `${step.checks ? 'Checks' : `Session ${step.session}`} of ${issueName(issue)}${step.node ? `: ${step.node}` : ''}`,
    parentClosePolicy: 'REQUEST_CANCEL',
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  });
}
