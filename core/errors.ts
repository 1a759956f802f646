import type { IssueKey } from './names.ts';

/** A mistake in the command line, the configuration or the machine's set-up. The message says how to fix it. */
export class SetupError extends Error {
  override name = 'SetupError';
}

/** A server that Control depends on does not answer. The settings may be right, so a service waits for it. */
export class ServerDownError extends SetupError {}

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

/** One of an Issue's files in the store is missing, or is not what was written. Trying again will not help. */
export class DamagedFile extends Error {
  override name = 'DamagedFile';
  readonly issue: IssueKey;
  readonly key: string;

  constructor({ repoId, number }: IssueKey, key: string) {
    super(`The stored file ${key} is damaged.`);
    this.issue = { repoId, number };
    this.key = key;
  }
}

/** A repository hangs or fails. Its Issues wait as they do for a rate limit, but news ends the wait. */
export class RepoOutageError extends RateLimitError {
  override name = 'RepoOutageError';
}
