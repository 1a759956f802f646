import { upperFirst } from 'es-toolkit';
import type { CommitStatus, MergeMethod } from './model/types.ts';

/** Marks a request as sent by `as()`, so that the faults and the quota meant for Control skip it. */
export const PERSON_HEADER = 'x-local-github-person';

export interface Answer<T> {
  status: number;
  headers: Headers;
  data: T;
}

export interface Numbered {
  id: number;
  number: number;
  html_url: string;
}

type FileCommit = { path: string; content: string; branch?: string; message?: string };

/** Plays a person over real HTTP. `repo` is `owner/name`. Every method but `request` throws when it is refused. */
export class Person {
  readonly login: string;
  readonly #url: string;

  constructor(url: string, login: string) {
    this.#url = url;
    this.login = login;
  }

  async request<T = unknown>(method: string, path: string, body?: unknown): Promise<Answer<T>> {
    const response = await fetch(this.#url + path, {
      method,
      headers: { authorization: `token token-${this.login}`, 'content-type': 'application/json', [PERSON_HEADER]: '1' },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const isJson = response.headers.get('content-type')?.includes('json');
    const data = (await (isJson ? response.json() : response.text())) as T;
    return { status: response.status, headers: response.headers, data };
  }

  async #call<T>(method: string, repo: string, path: string, body?: unknown): Promise<T> {
    const { status, data } = await this.request<T>(method, `/repos/${repo}${path}`, body);
    if (status < 300) return data;
    throw new Error(`${this.login}: ${method} /repos/${repo}${path} answered ${status}: ${JSON.stringify(data)}`);
  }

  async #mutate(name: string, input: Record<string, string | undefined>): Promise<void> {
    const type = `${upperFirst(name)}Input`;
    const query = `mutation($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`;
    const body = { query, variables: { input } };
    const { status, data } = await this.request<{ errors?: unknown }>('POST', '/graphql', body);
    if (status !== 200 || data.errors) throw new Error(`${this.login}: ${name} was refused: ${JSON.stringify(data)}`);
  }

  async #pullNodeId(repo: string, number: number): Promise<string> {
    return (await this.#call<{ node_id: string }>('GET', repo, `/pulls/${number}`)).node_id;
  }

  /** A clone URL that carries this person's token. */
  gitUrl(repo: string): string {
    const url = new URL(`${this.#url}/${repo}.git`);
    url.username = 'x-access-token';
    url.password = `token-${this.login}`;
    return url.href;
  }

  openIssue(repo: string, issue: { title: string; body?: string; labels?: string[] }): Promise<Numbered> {
    return this.#call('POST', repo, '/issues', issue);
  }

  async edit(repo: string, number: number, text: { title?: string; body?: string }): Promise<void> {
    await this.#call('PATCH', repo, `/issues/${number}`, text);
  }

  async label(repo: string, number: number, ...labels: string[]): Promise<void> {
    await this.#call('POST', repo, `/issues/${number}/labels`, { labels });
  }

  async unlabel(repo: string, number: number, label: string): Promise<void> {
    await this.#call('DELETE', repo, `/issues/${number}/labels/${encodeURIComponent(label)}`);
  }

  comment(repo: string, number: number, body: string): Promise<{ id: number; html_url: string }> {
    return this.#call('POST', repo, `/issues/${number}/comments`, { body });
  }

  /** Closes an Issue or a pull request. */
  async close(repo: string, number: number): Promise<void> {
    await this.#call('PATCH', repo, `/issues/${number}`, { state: 'closed' });
  }

  async reopen(repo: string, number: number): Promise<void> {
    await this.#call('PATCH', repo, `/issues/${number}`, { state: 'open' });
  }

  async addBlocker(repo: string, number: number, blocker: number, blockerRepo = repo): Promise<void> {
    const { id } = await this.#call<Numbered>('GET', blockerRepo, `/issues/${blocker}`);
    await this.#call('POST', repo, `/issues/${number}/dependencies/blocked_by`, { issue_id: id });
  }

  openPull(repo: string, pull: { title: string; head: string; base: string; body?: string }): Promise<Numbered> {
    return this.#call('POST', repo, '/pulls', pull);
  }

  merge(repo: string, number: number, how: { method?: MergeMethod; sha?: string } = {}): Promise<{ sha: string }> {
    return this.#call('PUT', repo, `/pulls/${number}/merge`, { merge_method: how.method, sha: how.sha });
  }

  review(
    repo: string,
    number: number,
    event: 'APPROVE' | 'REQUEST_CHANGES' | 'COMMENT',
    review: { body?: string; comments?: { path: string; line: number; body: string }[] } = {},
  ): Promise<{ id: number }> {
    return this.#call('POST', repo, `/pulls/${number}/reviews`, { event, ...review });
  }

  /** Answers the first comment of a thread. */
  reply(repo: string, number: number, commentId: number, body: string): Promise<{ id: number }> {
    return this.#call('POST', repo, `/pulls/${number}/comments/${commentId}/replies`, { body });
  }

  async dismissReview(repo: string, number: number, reviewId: number, message = 'Dismissed'): Promise<void> {
    await this.#call('PUT', repo, `/pulls/${number}/reviews/${reviewId}/dismissals`, { message });
  }

  resolveThread(threadId: string): Promise<void> {
    return this.#mutate('resolveReviewThread', { threadId });
  }

  unresolveThread(threadId: string): Promise<void> {
    return this.#mutate('unresolveReviewThread', { threadId });
  }

  async enqueue(repo: string, number: number, expectedHeadOid?: string): Promise<void> {
    await this.#mutate('enqueuePullRequest', { pullRequestId: await this.#pullNodeId(repo, number), expectedHeadOid });
  }

  async dequeue(repo: string, number: number): Promise<void> {
    await this.#mutate('dequeuePullRequest', { id: await this.#pullNodeId(repo, number) });
  }

  async rerunFailedJobs(repo: string, runId: number): Promise<void> {
    await this.#call('POST', repo, `/actions/runs/${runId}/rerun-failed-jobs`);
  }

  async setStatus(repo: string, sha: string, context: string, state: CommitStatus['state']): Promise<void> {
    await this.#call('POST', repo, `/statuses/${sha}`, { context, state });
  }

  async createBranch(repo: string, branch: string, from = 'HEAD'): Promise<void> {
    const { sha } = await this.#call<{ sha: string }>('GET', repo, `/commits/${encodeURIComponent(from)}`);
    await this.#call('POST', repo, '/git/refs', { ref: `refs/heads/${branch}`, sha });
  }

  /** Commits one file, on the default branch unless another is named, and returns the commit's SHA. */
  async commitFile(repo: string, commit: FileCommit): Promise<string> {
    const { path, content, branch, message = `Change ${path}` } = commit;
    const file = `/contents/${encodeURIComponent(path)}`;
    const query = branch ? `?ref=${encodeURIComponent(branch)}` : '';
    const { sha } = (await this.request<{ sha?: string }>('GET', `/repos/${repo}${file}${query}`)).data;
    const change = { message, branch, sha, content: Buffer.from(content).toString('base64') };
    return (await this.#call<{ commit: { sha: string } }>('PUT', repo, file, change)).commit.sha;
  }
}
