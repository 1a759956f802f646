/** A mistake in the command line, the configuration or the machine's set-up. The message says how to fix it. */
export class SetupError extends Error {
  override name = 'SetupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** GitHub wants callers to wait. It is nobody's failure, and uses up no attempt. */
export class RateLimitError extends Error {
  override name = 'RateLimitError';
  readonly waitMs: number;

  constructor(message: string, waitMs: number) {
    super(message);
    this.waitMs = waitMs;
  }
}
