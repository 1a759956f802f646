/** A mistake in the command line, the configuration or the machine's set-up. The message says how to fix it. */
export class SetupError extends Error {
  override name = 'SetupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
