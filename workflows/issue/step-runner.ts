import { CancellationScope, condition, isCancellation } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { type Status, WAITING_FOR_SLOT } from '../../core/messages.ts';
import { graphId } from '../../core/names.ts';
import { NEW_WORK_RANK } from '../../core/queue/state.ts';
import type { Assessment, NextStep, Step } from '../../core/step.ts';
import { type Fault, faultOf } from '../failures.ts';
import { fieldsOf } from '../handling.ts';
import { wakeSignal } from '../messages.ts';
import { sendSignal } from '../messaging.ts';
import { perform, type WorkStep } from './perform.ts';

/** After so many faults in a row a person is asked to look, while the retries go on. */
const FAULTS_BEFORE_ASKING = 8;

type OnEnd = (cause: string, next: NextStep | undefined) => void;

interface Running {
  step: WorkStep;
  scope: CancellationScope;
  cancelled: boolean;
}

/** Runs at most one step at a time, and backs off from one that keeps failing. */
export class StepRunner {
  /** Why the session waits, as it last said. Undefined once it runs. */
  waiting: string | undefined;
  /** How many steps have ended. */
  endCount = 0;
  #running: Running | undefined;
  #last: { key: string; tries: number; faults: number; notBefore: number; fault?: Fault | undefined } | undefined;
  readonly #onEnd: OnEnd;

  constructor(onEnd: OnEnd) {
    this.#onEnd = onEnd;
  }

  get running(): Step['name'] | undefined {
    return this.#running?.step.name;
  }

  /** No step runs, or it only waits for a slot, so that cancelling it would lose nothing. */
  get isIdle(): boolean {
    return !this.#running || (takesSlots(this.running) && this.waiting !== undefined);
  }

  cancel(): void {
    if (this.#running) this.#running.cancelled = true;
    this.#running?.scope.cancel();
  }

  async stop(): Promise<void> {
    this.cancel();
    await condition(() => !this.#running);
  }

  resetBackoff(): void {
    this.#last = undefined;
  }

  /** Starts the assessed step, or first cancels the one that it replaces. Returns how long its backoff still lasts. */
  run(assessment: Assessment): number | undefined {
    const { step } = assessment;
    if (this.#running) {
      // Its end wakes the loop, so that the next step starts from what this one left.
      if (!this.#isStillWanted(this.#running.step, step)) this.cancel();
      // A command may have opened or closed a node's session.
      else if (step.name === 'graph') void sendSignal(graphId(assessment.issue), wakeSignal, 'Issue assessed');
      return undefined;
    }
    if (step.name === 'wait' || step.name === 'end') return void this.resetBackoff();
    if (this.#last?.key !== keyOf(step)) this.resetBackoff();
    if (this.#last && this.#last.notBefore > Date.now()) return this.#last.notBefore - Date.now();
    this.#start(step, assessment);
    return undefined;
  }

  /** The status, where it differs from the assessed one. */
  actualStatus({ step, status }: Assessment): Status | undefined {
    const { fault, faults = 0 } = this.#last ?? {};
    const isStarted = takesSlots(this.running) && this.waiting === undefined;
    if (step.name === 'wait' || step.name === 'end' || isStarted) return undefined;
    if (fault && faults >= FAULTS_BEFORE_ASKING) {
      return {
        phase: 'needs-you',
        need: 'fault',
        reason: `Control keeps trying, but its operator should look at this: ${fault.reason}`,
      };
    }
    const phase = takesSlots(step.name) ? 'queued' : status.phase;
    if (fault && !this.#running) return { phase, reason: `Trying again shortly. ${fault.reason}` };
    return takesSlots(step.name) ? { phase, reason: this.waiting ?? WAITING_FOR_SLOT } : undefined;
  }

  #isStillWanted(running: WorkStep, step: Step): boolean {
    if (step.name === 'wait' || step.name === 'end' || keyOf(running) !== keyOf(step)) return false;
    if ('agent' in running && 'agent' in step && running.agent !== step.agent) return false;
    const isReordered = 'rank' in running && 'rank' in step && (running.rank - step.rank) % NEW_WORK_RANK !== 0;
    return !isReordered || this.waiting === undefined;
  }

  #start(step: WorkStep, assessment: Assessment): void {
    const running = { step, scope: new CancellationScope(), cancelled: false };
    this.#running = running;
    this.waiting = WAITING_FOR_SLOT;
    const settle = (fault?: Fault, next?: NextStep): void => {
      this.#running = undefined;
      this.endCount += 1;
      if (running.cancelled) this.resetBackoff();
      else this.#backOff(step, assessment, fault);
      this.#onEnd(
        `${step.name} step ${running.cancelled ? 'cancelled' : fault ? 'failed' : 'ended'}`,
        running.cancelled ? undefined : next,
      );
    };
    running.scope
      .run(() => perform(step, assessment))
      .then(
        (end) => settle(undefined, fieldsOf(end).next as NextStep | undefined),
        (error: unknown) => settle(isCancellation(error) ? undefined : faultOf(error)),
      );
  }

  /** Even a step that succeeds backs off if it is asked for again and again. */
  #backOff(step: WorkStep, { timing }: Assessment, fault: Fault | undefined): void {
    const isLimit = fault?.waitMs !== undefined;
    const tries = (this.#last?.tries ?? 0) + (isLimit ? 0 : 1);
    const faults = (this.#last?.faults ?? 0) + (fault && !isLimit ? 1 : 0);
    const wait = fault?.waitMs ?? (fault || tries > 1 ? backoff(timing.backoff, tries) : 0);
    this.#last = { key: keyOf(step), tries, faults, fault, notBefore: Date.now() + wait };
  }
}

function keyOf(step: WorkStep): string {
  if (step.name === 'session' && step.checks) return keyOf(step.checks);
  return `${step.name} ${'session' in step ? step.session : 'sha' in step ? step.sha : ''}`;
}

function takesSlots(step: Step['name'] | undefined): boolean {
  return step === 'session' || step === 'graph';
}
