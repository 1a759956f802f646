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
    const remedy = response?.status === 403 && remedyFor(route, reason, response.headers);
    super(`GitHub ${outcome} ${route}: ${reason}${remedy ? `. ${remedy}` : ''}`);
    this.status = response?.status;
    this.headers = response?.headers ?? {};
  }
}

/** GitHub's "Resource not accessible" does not say what is missing. */
function remedyFor(route: string, reason: string, headers: GitHubError['headers']): string | undefined {
  if (!/not accessible by/i.test(reason)) return undefined;
  if (/personal access token/i.test(reason) && /\/check-(runs|suites)(\/|$)/.test(route))
    return 'A fine-grained token cannot read checks, so the operator must give Control a GitHub App or a classic token.';
  // Written as `a=read,b=write; c=read`, where a semicolon parts the alternatives.
  const accepted = headers['x-accepted-github-permissions']?.toString();
  const needed = accepted?.replace(/=/g, ': ').replace(/, */g, ' and ').replace(/; */g, ' or ');
  return needed && `It needs the permission ${needed}.`;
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

/** GitHub has answered a GraphQL call with errors. */
export class GraphqlRefusal extends Error {}

/** With these, trying again does not help. */
export const REFUSED_STATUSES = [403, 404, 410, 422];
