import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { hasStatus, REFUSED_STATUSES } from '../adapters/github/errors.ts';
import type { Guard } from '../adapters/outages/remote-call.ts';
import type { HostAttempts } from '../adapters/temporal/host-attempts.ts';
import { withDeadline } from '../adapters/temporal/signals.ts';
import { DamagedFile, messageOf, RateLimitError, RepoOutageError } from '../core/errors.ts';
import { PERMANENT, RATE_LIMITED } from '../core/messages.ts';
import type { StepEnd } from '../core/step.ts';
import { Heartbeat } from './heartbeat.ts';
import type { Ports } from './ports.ts';
import type { Slot, Slots } from './slots.ts';

type JobPorts = Ports<'config' | 'records' | 'temporal' | 'circuits' | 'redactor' | 'log'>;

/** One attempt at one activity. */
export interface Job {
  /** Aborts when Temporal cancels the attempt or has given it up, and when the worker shuts down. */
  signal: AbortSignal;
  /** Throws when another attempt may have taken over. */
  assertCurrent(): void;
  /** Every call to a repository goes through it. */
  guard: Guard;
}

/** What keeps track of the activities of one task queue. */
export interface Tracking {
  slots?: Slots;
  attempts?: HostAttempts;
}

/** Wraps a step as an activity that heartbeats, and whose errors are short, typed and free of secrets. */
export function activity<Input, Result>(
  ports: JobPorts,
  step: (job: Job, input: Input) => Promise<Result>,
  { slots, attempts }: Tracking,
): (input: Input) => Promise<Result> {
  return async (input) => {
    const context = Context.current();
    const timeout = context.info.heartbeatTimeoutMs || ports.config.recovery.heartbeat_timeout;
    const heartbeat = new Heartbeat(context, timeout);
    const signal = AbortSignal.any([context.cancellationSignal, heartbeat.lapsed]);
    const assertCurrent = (): void => {
      heartbeat.noticeLapse();
      signal.throwIfAborted();
    };

    const slot = slots?.begin();
    const guard = guardFor(ports, context.info.workflowExecution?.workflowId ?? '', slot);

    try {
      await confirmIfLate(ports, context, timeout);
      const run = (): Promise<Result> => step({ signal, assertCurrent, guard }, input);
      const result = await (attempts?.track(context.info.taskToken, heartbeat, run) ?? run());
      const summary = (result as Partial<StepEnd> | undefined)?.summary;
      return summary ? { ...result, summary: ports.redactor.line(summary, 300) } : result;
    } catch (error) {
      if (context.cancellationSignal.aborted && context.cancellationDetails?.cancelRequested) {
        throw new CancelledFailure('Cancelled');
      }
      if (error instanceof DamagedFile) await noteDamage(ports, error);
      const message = ports.redactor.line(messageOf(signal.aborted ? signal.reason : error));
      if (error instanceof RateLimitError)
        throw ApplicationFailure.nonRetryable(message, RATE_LIMITED, error.waitMs, error instanceof RepoOutageError);
      const { activityType, workflowExecution } = context.info;
      ports.log.warn({ step: activityType, workflowId: workflowExecution?.workflowId }, message);
      if (hasStatus(error, ...REFUSED_STATUSES)) throw ApplicationFailure.nonRetryable(message, PERMANENT);
      throw ApplicationFailure.retryable(message);
    } finally {
      heartbeat.stop();
      slot?.end();
    }
  };
}

function guardFor({ circuits }: Ports<'circuits'>, workflowId: string, slot: Slot | undefined): Guard {
  return async (call) => {
    if (slot?.mustGiveWay(call.repo))
      throw circuits.refuse(call.repo, workflowId, `Waiting for ${call.repo}, which is slow to answer.`);
    const answer = circuits.run(call, workflowId);
    return slot ? slot.waitFor(call.repo, answer) : answer;
  };
}

/** A task sent to a frozen worker starts when it wakes, long after Temporal gave it to another. Then this throws. */
async function confirmIfLate({ temporal }: Ports<'temporal'>, { info }: Context, timeoutMs: number): Promise<void> {
  if (Date.now() - info.currentAttemptScheduledTimestampMs < timeoutMs / 2) return;
  const { namespace, taskToken } = info;
  await withDeadline(temporal, () => temporal.workflowService.recordActivityTaskHeartbeat({ namespace, taskToken }));
}

async function noteDamage({ records }: Ports<'records'>, { issue, key }: DamagedFile): Promise<void> {
  const known = await records.find(issue);
  if (known) await records.apply(known, { type: 'file-damaged', key });
}
