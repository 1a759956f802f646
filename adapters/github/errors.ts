import { messageOf } from '../../core/errors.ts';
import { connectionFault } from '../network/advice.ts';

export class GitHubError extends Error {
  override name = 'GitHubError';
  /** Undefined when no whole reply arrived, so a write may or may not have happened. */
  readonly status: number | undefined;
  readonly headers: Record<string, string | number | undefined>;

  constructor(error: unknown, route: string) {
    const { response } = error as { response?: { status: number; headers: GitHubError['headers'] } };
    const outcome = response ? `answered ${response.status} to` : 'did not answer';
    const reason = response ? messageOf(error).replace(/ - https:\S+$/, '') : connectionFault('GitHub', error);
    super(`GitHub ${outcome} ${route}: ${reason}`);
    this.status = response?.status;
    this.headers = response?.headers ?? {};
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is GitHubError {
  return error instanceof GitHubError && statuses.includes(error.status ?? 0);
}

/** Whether GitHub gave no answer, or failed. */
export function isServerFault(error: unknown): boolean {
  return error instanceof GitHubError && (error.status ?? 500) >= 500;
}

/** Resolves to undefined for the statuses that the caller expects. */
export async function unlessStatus<Value>(statuses: number[], call: Promise<Value>): Promise<Value | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  }
}
