/** Aborts on the first SIGINT or SIGTERM. Later ones are ignored, as a terminal and npm both pass on one Ctrl-C. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort(new Error('Interrupted.')));
  return interrupted.signal;
}
