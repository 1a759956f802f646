import { Octokit } from '@octokit/rest';
import { messageOf } from '../../core/errors.ts';

const TIMEOUT_MS = 30_000;

export class GitHubError extends Error {
  override name = 'GitHubError';
  /** Undefined when no whole reply arrived, so a write may or may not have happened. */
  readonly status: number | undefined;
  readonly headers: Record<string, string | number | undefined>;

  constructor(error: unknown, route: string) {
    const { response } = error as { response?: { status: number; headers: GitHubError['headers'] } };
    const outcome = response ? `answered ${response.status} to` : 'did not answer';
    super(`GitHub ${outcome} ${route}: ${messageOf(error).replace(/ - https:\S+$/, '')}`);
    this.status = response?.status;
    this.headers = response?.headers ?? {};
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is GitHubError {
  return error instanceof GitHubError && statuses.includes(error.status ?? 0);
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

/** Octokit sets no timeout, and takes a body that was cut short for an empty one. */
async function wholeReply(url: string, init: RequestInit): Promise<Response> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, {
    ...init,
    signal: init.signal ? AbortSignal.any([init.signal, timeout]) : timeout,
  });
  await response.clone().arrayBuffer();
  return response;
}

export function createOctokit(apiUrl: string): Octokit {
  const silent = (): void => {};
  const octokit = new Octokit({
    baseUrl: apiUrl,
    userAgent: 'agent-control',
    request: { fetch: wholeReply },
    log: { debug: silent, info: silent, warn: silent, error: silent },
  });
  octokit.hook.before('request', (options) => {
    options.headers['x-github-api-version'] = '2022-11-28';
  });
  octokit.hook.error('request', (error, options) => {
    const { method, url } = octokit.request.endpoint.parse(options);
    throw new GitHubError(error, `${method} ${new URL(url).pathname}`);
  });
  return octokit;
}
