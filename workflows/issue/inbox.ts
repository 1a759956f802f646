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
  readonly #onStop: () => void;

  constructor(orders: Order[], onIgnored: (note: string) => void, onStop: () => void) {
    this.#onStop = onStop;
    this.orders = orders;
    this.#onIgnored = onIgnored;
    const on = (signal: string, description: string, handle: (input: unknown) => void): void =>
      setHandler(defineSignal<[unknown]>(signal), handle, { description });

    on(ISSUE_SIGNALS.wake, 'Look at GitHub again', () => {
      this.dirty = true;
    });
    on(ISSUE_SIGNALS.stop, 'Stop the run and keep its work, or one node: {"node": ID}', (input) =>
      this.#order({ name: 'stop', by: OPERATOR, node: fieldsOf(input).node }),
    );
    on(ISSUE_SIGNALS.retry, 'Continue a run that is stopped or needs a person', () =>
      this.#order({ name: 'retry', by: OPERATOR }),
    );
    on(ISSUE_SIGNALS.tell, 'Give the agent a message: a JSON string, or {"node": ID, "text": TEXT}', (input) => {
      const { node, text } = fieldsOf(input);
      this.#order({ name: 'tell', by: OPERATOR, node, text: node === undefined ? input : text });
    });
    on(ISSUE_SIGNALS.order, 'From the API: one of those three, with whose it is', (input) => {
      const { name: given, by, ...rest } = fieldsOf(input);
      const name = ORDERS.find((known) => known === given);
      if (name && isName(by)) this.#order({ ...rest, name, by });
      else onIgnored('An order signal was ignored: it is for the API. Send stop, retry or tell.');
    });
    on(ROLL_CALL_SIGNAL, 'From a scheduler that starts empty', () => {
      this.rollCall = true;
    });
    noteUnknownSignals('wake, stop, retry or tell', onIgnored);
  }

  /** A stop of the whole Issue that the record does not have yet, and that no retry has followed. */
  get pendingStop(): Order | undefined {
    const last = this.orders.findLast(({ name, node }) => name !== 'tell' && node === undefined);
    return last?.name === 'stop' ? last : undefined;
  }

  #order({ name, by, node, text }: Pick<Order, 'name' | 'by'> & Fields): void {
    const ignore = (why: string): void => this.#onIgnored(`A ${name} signal was ignored: ${why}.`);
    const words = typeof text === 'string' && text.trim() && text.length <= MAX_TELL_LENGTH ? text : undefined;
    const isFull = this.orders.length >= MAX_ORDERS;
    const last = this.orders.at(-1);
    if (node !== undefined && !isName(node)) ignore('its "node" must be the id of a node');
    else if (name === 'tell' && !words) ignore(`its input must be a JSON string of 1 to ${MAX_TELL_LENGTH} characters`);
    else if (isFull && (name === 'tell' || node))
      ignore(`${MAX_ORDERS} signals are already waiting for GitHub to answer`);
    else if (!isFull || last?.name !== name || last.node) {
      this.orders.push({ id: `signal-${uuid4()}`, name, by, node, text: name === 'tell' ? words : undefined });
      this.dirty = true;
      if (name === 'stop' && node === undefined) this.#onStop();
    }
  }
}

type Fields = Record<string, unknown>;

function fieldsOf(input: unknown): Fields {
  return typeof input === 'object' ? { ...input } : {};
}

function isName(value: unknown): value is string {
  return typeof value === 'string' && value.length > 0 && value.length <= MAX_NAME_LENGTH;
}
