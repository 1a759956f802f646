import { setDefaultSignalHandler } from '@temporalio/workflow';

const MAX_NAME_LENGTH = 40;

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
