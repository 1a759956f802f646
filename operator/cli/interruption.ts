/** Aborts on the first SIGINT or SIGTERM. Later ones are ignored, as a terminal and npm both pass on one Ctrl-C. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort(new Error('Interrupted.')));
  return interrupted.signal;
}

/** For a command whose Temporal or Control would outlive it: a closed terminal or pipe must lead to the clean-up too. */
export function interruptedOrClosed(): AbortSignal {
  const gone = new AbortController();
  const leave = (): void => gone.abort(new Error('The output was closed.'));
  process.on('SIGHUP', leave);
  for (const stream of [process.stdout, process.stderr]) stream.on('error', leave);
  return AbortSignal.any([interruption(), gone.signal]);
}
