import { Octokit } from '@octokit/rest';
import { compact, limitAsync, memoize, noop } from 'es-toolkit';
import { z } from 'zod';
import { GitHubError } from './errors.ts';

/** GitHub itself gives a request up after ten seconds. */
const TIMEOUT_MS = { read: 15_000, write: 30_000 };
/** GitHub allows 100 requests. */
const READS_AT_ONCE = 80;
/** So that one which hangs leaves the rest to the others. */
const READS_PER_REPOSITORY = 16;

/** Octokit sets no timeout, and takes a body that was cut short for an empty one. */
async function wholeReply(url: string, init: RequestInit): Promise<Response> {
  const timeout = AbortSignal.timeout(init.method === 'GET' ? TIMEOUT_MS.read : TIMEOUT_MS.write);
  const response = await fetch(url, { ...init, signal: AbortSignal.any(compact([init.signal, timeout])) });
  await response.clone().arrayBuffer();
  return response;
}

export function createOctokit(apiUrl: string): Octokit {
  const read = limitAsync(wholeReply, READS_AT_ONCE);
  const readerOf = memoize((_repo: string) => limitAsync(read, READS_PER_REPOSITORY));
  // A write has just checked its precondition, and must not queue.
  const send: typeof wholeReply = (url, init) =>
    (init.method === 'GET' ? readerOf(repositoryIn(url)) : wholeReply)(url, init);
  const octokit = new Octokit({
    baseUrl: apiUrl,
    userAgent: 'agent-control',
    request: { fetch: send },
    log: { debug: noop, info: noop, warn: noop, error: noop },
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

/** The links to further pages name it by its id. */
function repositoryIn(url: string): string {
  return /\/(repos\/[^/]+|repositories)\/[^/?]+/.exec(url)?.[0].toLowerCase() ?? '';
}

export function ownerAndRepo(name: string): { owner: string; repo: string } {
  const [owner = '', repo = ''] = name.split('/');
  return { owner, repo };
}

export function parseReply<Value>(schema: z.ZodType<Value>, data: unknown, route: string): Value {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new Error(`GitHub's reply to ${route} has an unexpected shape: ${z.prettifyError(parsed.error)}`);
}

/** One page of a GraphQL connection. */
export function pageOf<Node extends z.ZodType>(node: Node) {
  const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });
  return z.object({ pageInfo, nodes: z.array(node) });
}
