import { CancellationScope, condition, isCancellation } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { ISSUE_SIGNALS, type Status, WAITING_FOR_SLOT } from '../../core/messages.ts';
import { graphId } from '../../core/names.ts';
import { NEW_WORK_RANK } from '../../core/queue/state.ts';
import type { Step } from '../../core/step.ts';
import type { Assessment } from '../../core/workflow-inputs.ts';
import { type Trouble, troubleOf } from '../failures.ts';
import { notify } from '../messaging.ts';
import { perform, type WorkStep } from './perform.ts';

/** After so many faults in a row a person is asked to look, while the tries go on. */
const FAULTS_BEFORE_ASKING = 8;

interface Running {
  step: WorkStep;
  scope: CancellationScope;
  cancelled: boolean;
}

/** Runs at most one step at a time, and backs off from one that keeps failing. */
export class Stepper {
  /** Why the session waits, as it last said. Undefined once it runs. */
  waiting: string | undefined;
  /** How many steps have ended. */
  ends = 0;
  #running: Running | undefined;
  #last: { key: string; tries: number; faults: number; notBefore: number; trouble?: Trouble | undefined } | undefined;
  readonly #onEnd: () => void;

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  get running(): Step['name'] | undefined {
    return this.#running?.step.name;
  }

  /** True when cancelling the step would lose nothing. */
  get atRest(): boolean {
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

  forgetFaults(): void {
    this.#last = undefined;
  }

  /** Moves towards the assessed step. Returns how long until a step that is backing off may start. */
  follow(assessment: Assessment): number | undefined {
    const { step } = assessment;
    if (this.#running) {
      // Its end asks for a new assessment, so that the next step starts from what this one left.
      if (!this.#continues(this.#running.step, step)) this.cancel();
      // A command may have opened or closed a node's session.
      else if (step.name === 'graph') void notify(graphId(assessment.issue), ISSUE_SIGNALS.wake);
      return undefined;
    }
    if (step.name === 'wait' || step.name === 'end') return void this.forgetFaults();
    if (this.#last?.key !== keyOf(step)) this.forgetFaults();
    if (this.#last && this.#last.notBefore > Date.now()) return this.#last.notBefore - Date.now();
    this.#start(step, assessment);
    return undefined;
  }

  /** The status, where it differs from the assessed one. */
  actualStatus({ step, status }: Assessment): Status | undefined {
    const { trouble, faults = 0 } = this.#last ?? {};
    const isStarted = takesSlots(this.running) && this.waiting === undefined;
    if (step.name === 'wait' || step.name === 'end' || isStarted) return undefined;
    if (trouble && faults >= FAULTS_BEFORE_ASKING) {
      return {
        phase: 'needs-you',
        reason: `Control keeps trying, but its operator should look at this: ${trouble.reason}`,
      };
    }
    const phase = takesSlots(step.name) ? 'queued' : status.phase;
    if (trouble && !this.#running) return { phase, reason: `Trying again shortly. ${trouble.reason}` };
    return takesSlots(step.name) ? { phase, reason: this.waiting ?? WAITING_FOR_SLOT } : undefined;
  }

  #continues(running: WorkStep, step: Step): boolean {
    if (step.name === 'wait' || step.name === 'end' || keyOf(running) !== keyOf(step)) return false;
    if ('agent' in running && 'agent' in step && running.agent !== step.agent) return false;
    const isReordered = 'rank' in running && 'rank' in step && (running.rank - step.rank) % NEW_WORK_RANK !== 0;
    return !isReordered || this.waiting === undefined;
  }

  #start(step: WorkStep, assessment: Assessment): void {
    const running = { step, scope: new CancellationScope(), cancelled: false };
    this.#running = running;
    this.waiting = WAITING_FOR_SLOT;
    const settle = (trouble?: Trouble): void => {
      this.#running = undefined;
      this.ends += 1;
      if (running.cancelled) this.forgetFaults();
      else this.#count(step, assessment, trouble);
      this.#onEnd();
    };
    running.scope
      .run(() => perform(step, assessment))
      .then(
        () => settle(),
        (error: unknown) => settle(isCancellation(error) ? undefined : troubleOf(error)),
      );
  }

  /** Even a step that succeeds backs off if it is asked for again and again. */
  #count(step: WorkStep, { timing }: Assessment, trouble: Trouble | undefined): void {
    const isLimit = trouble?.waitMs !== undefined;
    const tries = (this.#last?.tries ?? 0) + (isLimit ? 0 : 1);
    const faults = (this.#last?.faults ?? 0) + (trouble && !isLimit ? 1 : 0);
    const wait = trouble?.waitMs ?? (trouble || tries > 1 ? backoff(timing.backoff, tries) : 0);
    this.#last = { key: keyOf(step), tries, faults, trouble, notBefore: Date.now() + wait };
  }
}

function keyOf(step: WorkStep): string {
  return `${step.name} ${'session' in step ? step.session : 'sha' in step ? step.sha : ''}`;
}

function takesSlots(step: Step['name'] | undefined): boolean {
  return step === 'session' || step === 'graph';
}
