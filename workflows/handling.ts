import type { SignalDefinition, UpdateDefinition } from '@temporalio/common';
import { setDefaultSignalHandler, setHandler } from '@temporalio/workflow';

const MAX_NAME_LENGTH = 40;

export function onSignal<Input extends unknown[]>(
  signal: SignalDefinition<Input>,
  description: string,
  handle: (input: Input[0]) => void,
): void {
  setHandler(signal, (...[input]: Input) => handle(input), { description });
}

/** What `validate` throws goes to the sender as the refusal, and leaves nothing in the history. It must change nothing. */
export function onUpdate<Input extends unknown[], Value>(
  update: UpdateDefinition<string, Input>,
  description: string,
  validate: (input: unknown) => Value,
  apply: (value: Value) => string,
): void {
  const validator = (...[input]: Input): Value => validate(input);
  setHandler(update, (...input: Input) => apply(validator(...input)), { description, validator });
}

export function fieldsOf(input: unknown): Record<string, unknown> {
  return typeof input === 'object' ? { ...input } : {};
}

/** Without this, Temporal would keep a mistyped signal for ever, and its sender would never learn of it. */
export function noteUnknownSignals(known: string, onIgnored: (note: string) => void): void {
  // Signals that came with the start wait for their handlers, so this one is set after all the others.
  void Promise.resolve().then(() =>
    setDefaultSignalHandler((name) => {
      const shown = name.slice(0, MAX_NAME_LENGTH).replace(/[^\w-]/g, '?');
      onIgnored(`The signal "${shown}" was ignored: there is no such signal. Send ${known}.`);
    }),
  );
}
