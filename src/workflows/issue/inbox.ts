import { defineSignal, setHandler, uuid4 } from '@temporalio/workflow';
import { ISSUE_SIGNALS, MAX_TELL_LENGTH, ORDERS, type Order, ROLL_CALL_SIGNAL } from '../../core/messages.ts';
import { noteUnknownSignals } from '../unknown-signals.ts';

/** So many of the longest texts still fit in one payload. */
const MAX_ORDERS = 25;
const MAX_NAME_LENGTH = 200;
const OPERATOR = 'an operator';

/** What has reached an Issue's workflow since it last looked. */
export class Inbox {
  /** GitHub may have changed. */
  dirty = true;
  /** A new scheduler has asked about the pull request. */
  rollCall = false;
  readonly orders: Order[];
  readonly #onIgnored: (note: string) => void;

  constructor(orders: Order[], onIgnored: (note: string) => void) {
    this.orders = orders;
    this.#onIgnored = onIgnored;
    const on = (signal: string, description: string, handle: (input: unknown) => void): void =>
      setHandler(defineSignal<[unknown]>(signal), handle, { description });

    on(ISSUE_SIGNALS.wake, 'Look at GitHub again', () => {
      this.dirty = true;
    });
    on(ISSUE_SIGNALS.stop, 'Stop the run and keep its work', () => this.#order('stop', OPERATOR));
    on(ISSUE_SIGNALS.retry, 'Continue a run that is stopped or needs a person', () => this.#order('retry', OPERATOR));
    on(ISSUE_SIGNALS.tell, 'Give the agent a message: a JSON string', (text) => this.#tell(OPERATOR, text));
    on(ISSUE_SIGNALS.order, 'From the API: one of those three, with whose it is', (input) => {
      const { name, by, text } = (input ?? {}) as Partial<Order>;
      if (!name || !ORDERS.includes(name) || typeof by !== 'string' || by.length > MAX_NAME_LENGTH)
        onIgnored('An order signal was ignored: it is for the API. Send stop, retry or tell.');
      else if (name === 'tell') this.#tell(by, text);
      else this.#order(name, by);
    });
    on(ROLL_CALL_SIGNAL, 'From a scheduler that starts empty', () => {
      this.rollCall = true;
    });
    noteUnknownSignals('wake, stop, retry or tell', onIgnored);
  }

  #tell(by: string, text: unknown): void {
    if (typeof text === 'string' && text.trim() && text.length <= MAX_TELL_LENGTH) this.#order('tell', by, text);
    else
      this.#onIgnored(
        `A tell signal was ignored: its input must be a JSON string of 1 to ${MAX_TELL_LENGTH} characters.`,
      );
  }

  #order(name: Order['name'], by: string, text?: string): void {
    const isRepeat = name !== 'tell' && this.orders.length >= MAX_ORDERS && this.orders.at(-1)?.name === name;
    if (isRepeat) return;
    if (name === 'tell' && this.orders.length >= MAX_ORDERS) {
      this.#onIgnored(`A tell signal was ignored: ${MAX_ORDERS} signals are already waiting for GitHub to answer.`);
      return;
    }
    this.orders.push({ id: `signal-${uuid4()}`, name, by, ...(text !== undefined && { text }) });
    this.dirty = true;
  }
}
