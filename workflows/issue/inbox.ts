import type { Command } from '../../core/messages.ts';
import type { NextStep } from '../../core/step.ts';

/** Temporal allows a summary 400 bytes, and its UI renders it as Markdown. */
const CAUSES_SHOWN = 3;
const MAX_CAUSE_LENGTH = 60;
const NOT_SHOWN = /[^\w .,#/-]/g;

/** What has reached an Issue's workflow since its last assessment. */
export class Inbox {
  isWoken = true;
  /** The scheduler has asked whether the Issue is under way. */
  mustResync = false;
  readonly commands: Command[];
  readonly #causes = new Set<string>();
  #next: NextStep | undefined;

  constructor(commands: Command[], cause: string) {
    this.commands = commands;
    this.addCause(cause);
  }

  wake(cause: string, next?: NextStep): void {
    this.#next = this.#causes.size === 0 ? next : undefined;
    this.isWoken = true;
    this.addCause(cause);
  }

  add(command: Command, cause: string): void {
    this.commands.push(command);
    this.wake(cause);
  }

  /** What the step that ended has named as the next, unless anything else has happened since the last assessment. */
  takeNextStep(): NextStep | undefined {
    const next = this.#causes.size === 1 && !this.mustResync ? this.#next : undefined;
    if (next) this.takeWakeUps();
    return next;
  }

  addCause(cause: string): void {
    if (this.#causes.size <= CAUSES_SHOWN) this.#causes.add(cause.slice(0, MAX_CAUSE_LENGTH).replace(NOT_SHOWN, '?'));
  }

  /** Returns their causes, for the summary of the assessment that they lead to. Only a timer leaves none. */
  takeWakeUps(): string {
    // Not when it arrives, as an assessment that is under way then answers it.
    if (this.mustResync) this.addCause('scheduler resync');
    const causes = [...this.#causes].map((cause, index) => (index < CAUSES_SHOWN ? cause : 'and more'));
    this.#causes.clear();
    this.#next = undefined;
    this.isWoken = false;
    return causes.join(', ') || 'timer';
  }

  /** A stop of the whole Issue that the record does not have yet, and that no retry has followed. */
  get pendingStop(): Command | undefined {
    const last = this.commands.findLast(
      ({ name, node }) => (name === 'stop' || name === 'retry') && node === undefined,
    );
    return last?.name === 'stop' ? last : undefined;
  }
}

export function stopsIssue({ name, node }: Command): boolean {
  return name === 'stop' && node === undefined;
}
