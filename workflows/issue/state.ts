import { patched } from '@temporalio/workflow';
import type { Assessment, IssueInput } from '../../core/step.ts';
import { mustContinueAsNew } from '../messaging.ts';
import { Inbox } from './inbox.ts';
import { Reporter } from './reporter.ts';
import { StatusPublisher } from './status.ts';
import { StepRunner } from './step-runner.ts';

/** What an Issue's workflow keeps in memory. All that must outlast the workflow is in the Issue's record. */
export class IssueState {
  readonly inbox: Inbox;
  readonly steps = new StepRunner((cause, next) => this.inbox.wake(cause, next));
  readonly reporter = new Reporter();
  readonly status: StatusPublisher;
  /** False in a run that 0.1.0 began. */
  readonly hasFewerTimers = patched('fewer-timers');
  input: IssueInput;
  assessment: Assessment | undefined;
  /** Nothing but a poll led to that assessment. */
  isOnlyPolled = false;
  /** What the scheduler was last told. */
  underway: boolean | undefined;
  /** Failed assessments in a row, and polling waits in a row. Each makes the next wait longer. */
  failures = 0;
  polls = 0;

  constructor(input: IssueInput) {
    this.input = input;
    this.inbox = new Inbox(input.orders ?? [], input.status ? 'continued as new' : 'workflow started');
    this.status = new StatusPublisher(input, this.reporter);
  }

  get mustContinueAsNew(): boolean {
    return mustContinueAsNew(this.steps.isIdle);
  }

  showStatus(): void {
    // A poll takes each edit of the status comment for a change. Answering with the newest spend would never end.
    const skipsSpend = this.hasFewerTimers && this.isOnlyPolled && !this.steps.isIdle;
    if (this.assessment) this.status.show(this.assessment, this.steps.actualStatus(this.assessment), skipsSpend);
  }
}
