import {
  CancellationScope,
  condition,
  defineSignal,
  isCancellation,
  makeContinueAsNewFunc,
  patched,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { ISSUE_SIGNALS, type IssueStatus, isPassing, SCHEDULER_SIGNALS } from '../../core/messages.ts';
import { SCHEDULER_ID } from '../../core/names.ts';
import type { Assessment, IssueInput } from '../../core/workflow-inputs.ts';
import { short } from '../activities.ts';
import { troubleOf } from '../failures.ts';
import { mustContinueAsNew, notify } from '../messaging.ts';
import { Board } from './board.ts';
import { Inbox } from './inbox.ts';
import { perform } from './perform.ts';
import { Stepper } from './stepper.ts';

/** Hints that follow an assessment this closely are gathered into one. */
const COALESCE_MS = 200;
const REFRESH_MS = 2 * 60_000;

/** Follows one Issue from its approval to its delivery: assess, take one step, and listen all the while. */
export async function issue(input: IssueInput): Promise<IssueStatus> {
  const follower = new Follower(input);
  const reporting = new CancellationScope({ cancellable: false }).run(() => follower.board.reporter.run());
  try {
    await Promise.race([follower.follow(), follower.refresh(), reporting]);
  } catch (error) {
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => follower.windDown());
    throw error;
  }
  return follower.board.status;
}

class Follower {
  readonly board: Board;
  readonly #inbox: Inbox;
  readonly #stepper: Stepper;
  #input: IssueInput;
  #latest: Assessment | undefined;
  #underway: boolean | undefined;
  #failures = 0;
  #polls = 0;

  constructor(input: IssueInput) {
    this.#input = input;
    this.board = new Board(input);
    this.#inbox = new Inbox(
      input.orders ?? [],
      (note) => this.board.note(note),
      () => this.#stopNow(),
    );
    this.#stepper = new Stepper(() => {
      this.#inbox.dirty = true;
    });
    setHandler(defineSignal<[unknown]>(ISSUE_SIGNALS.waiting), (reason) => {
      this.#stepper.waiting = typeof reason === 'string' ? reason : undefined;
      this.#show();
    });
  }

  /** Brings a running session's tokens to the status now and then. */
  async refresh(): Promise<never> {
    for (;;) {
      await condition(() => !this.#stepper.atRest);
      if (!(await condition(() => this.#stepper.atRest, REFRESH_MS, { summary: 'Refresh the spend' })))
        this.#inbox.dirty = true;
    }
  }

  async follow(): Promise<void> {
    const inbox = this.#inbox;
    for (;;) {
      if (this.#mustContinue()) await this.#continueAsNew();
      const assessment = await this.#assessOrWait();
      if (!assessment) continue;

      const backingOff = this.#stepper.follow(assessment);
      this.#show();
      await this.#tellScheduler(assessment);
      const assessedAt = Date.now();
      const isOver = (): boolean =>
        assessment.step.name === 'end' && !this.#stepper.running && this.board.reporter.idle;
      const isDue = (): boolean => inbox.dirty || inbox.rollCall || isOver() || this.#mustContinue();
      const patience = backingOff ?? this.#patience(assessment);
      if (patience === undefined) await condition(isDue);
      else await condition(isDue, Math.max(1, patience), { summary: 'Wait for news' });

      if (isOver() && !inbox.dirty) return;
      const tooSoon = assessedAt + COALESCE_MS - Date.now();
      if (inbox.dirty && this.#stepper.running && tooSoon > 0) await sleep(tooSoon);
    }
  }

  /** After a cancel in Temporal: stop the work, and say so on the Issue. */
  async windDown(): Promise<void> {
    await this.#stepper.stop();
    this.#inbox.orders.push({ id: `cancel-${workflowInfo().runId}`, name: 'stop', by: 'a cancel in Temporal' });
    let assessment = await this.#assess();
    if (assessment.step.name === 'dequeue') {
      await perform(assessment.step, assessment);
      assessment = await this.#assess();
    }
    this.#show();
    await this.#tellScheduler({ ...assessment, pullOpen: false });
    await condition(() => this.board.reporter.idle, '5m');
  }

  /** An assessment that is under way may hang for as long as GitHub does. */
  #stopNow(): void {
    if (this.#stepper.running && patched('stop-without-github')) this.#stepper.cancel();
  }

  async #assess(): Promise<Assessment> {
    const inbox = this.#inbox;
    const { issue, timing } = this.#input;
    const orders = [...inbox.orders];
    inbox.dirty = false;
    // A stop must not wait for GitHub.
    if (orders.some(({ name, node }) => name === 'stop' && node === undefined)) this.#stepper.cancel();
    if (orders.some(({ name }) => name === 'retry')) this.#stepper.forgetFaults();
    const workflow = workflowInfo().firstExecutionRunId;
    const { ends, atRest } = this.#stepper;
    const assessment = await short(timing, 'Read GitHub and decide').assess({ issue, workflow, orders, busy: !atRest });
    inbox.orders.splice(0, orders.length);
    this.#input = { issue: assessment.issue, timing: assessment.timing };
    // A step that ended meanwhile has outdated the decision.
    if (this.#stepper.ends !== ends) return this.#assess();
    this.#latest = assessment;
    return assessment;
  }

  async #assessOrWait(): Promise<Assessment | undefined> {
    const stepper = this.#stepper;
    const { ends, atRest } = stepper;
    try {
      const assessment = await this.#assess();
      this.#failures = 0;
      return assessment;
    } catch (error) {
      if (isCancellation(error)) throw error;
      const { reason, waitMs, isOutage } = troubleOf(error);
      const inbox = this.#inbox;
      const stop = inbox.pendingStop;
      if (stop && patched('stop-without-github')) this.board.showStopped(stop.by, reason);
      else this.board.showHere(reason);
      const { length } = inbox.orders;
      const { backoff: first } = this.#input.timing;
      const wait = waitMs === undefined ? backoff(first, ++this.#failures) : waitMs + Math.ceil(Math.random() * first);
      // A queued Issue gives way when the quota is low, but not once its session has started.
      const hasMoved = (): boolean => stepper.ends !== ends || (atRest && !stepper.atRest);
      const heedsNews = waitMs === undefined || isOutage === true;
      const isDue = (): boolean => inbox.orders.length > length || (inbox.dirty && heedsNews) || hasMoved();
      await condition(() => isDue() || this.#mustContinue(), wait);
      return undefined;
    }
  }

  #show(): void {
    if (this.#latest) this.board.show(this.#latest, this.#stepper.actualStatus(this.#latest));
  }

  /** How long to wait for a hint before looking anyway. A queued Issue and a settled one wait for ever. */
  #patience({ step, timing }: Assessment): number | undefined {
    this.#polls = step.name === 'wait' && step.polls ? this.#polls + 1 : 0;
    if (step.name !== 'wait') return undefined;
    if (!step.polls) return step.forMs;
    return Math.min(
      backoff(Math.min(timing.poll, timing.backoff), this.#polls),
      step.forMs ?? Number.POSITIVE_INFINITY,
    );
  }

  /** The scheduler counts an Issue as under way from its first slot, until it hears otherwise. */
  async #tellScheduler({ issue, step, status, pullOpen, reports }: Assessment): Promise<void> {
    if (this.#inbox.rollCall) this.#underway = undefined;
    this.#inbox.rollCall = false;
    // A session that is being cancelled may still be given a slot.
    const isWorking = this.#stepper.running || (isPassing(status.phase) && status.phase !== 'blocked');
    const underway = pullOpen ? step.name !== 'end' : isWorking ? undefined : false;
    if (underway === this.#underway) return;
    this.#underway = underway;
    if (underway === undefined || !reports) return;
    await notify(SCHEDULER_ID, SCHEDULER_SIGNALS.underway, { repoId: issue.repoId, number: issue.number, underway });
  }

  #mustContinue(): boolean {
    return mustContinueAsNew(this.#stepper.atRest);
  }

  async #continueAsNew(): Promise<never> {
    await this.#stepper.stop();
    await condition(() => !this.board.reporter.busy);
    const { status } = this.board;
    // A memo that was upserted does not reach the next run by itself.
    const continueAsNew = makeContinueAsNewFunc<typeof issue>({ memo: { status } });
    return continueAsNew({ ...this.#input, orders: this.#inbox.orders, status });
  }
}
