/**
 * The replies' types are those of the operations themselves.
 * @typedef {{
 *   status: typeof import('../operations/status.ts').status,
 *   explain: typeof import('../operations/explain.ts').explain,
 *   diff: typeof import('../operations/diff.ts').diff,
 *   checks: typeof import('../operations/checks.ts').checks,
 *   stats: typeof import('../operations/stats.ts').stats,
 *   logs: typeof import('../operations/logs.ts').logs,
 *   queue: typeof import('../operations/queue.ts').queue,
 *   spend: typeof import('../operations/overview.ts').spend,
 *   about: typeof import('../operations/overview.ts').about,
 * }} Reads
 */
/**
 * @template {keyof Reads} Name
 * @typedef {import('zod').output<Reads[Name]['output']>} Reply
 */
/** @typedef {Reply<'status'>['issues'][number]} Issue */
/** @typedef {Issue['phase']} Phase */

const TIMEOUT_MS = 20_000;

/** No reply came, so a write may or may not have been carried out. */
export class Unreachable extends Error {}

export class Api {
  /** Known from the first reply. */
  mayWrite = false;
  #token;
  #onRefused;

  /**
   * @param {string} token
   * @param {(reason: string) => void} onRefused
   */
  constructor(token, onRefused) {
    this.#token = token;
    this.#onRefused = onRefused;
  }

  /**
   * @template {keyof Reads} Name
   * @param {Name} name
   * @param {Record<string, string | number | null | undefined>} query
   * @returns {Promise<Reply<Name>>}
   */
  read(name, query = {}) {
    const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
    return this.#call(`api/${name}?${new URLSearchParams(given)}`, {});
  }

  /**
   * @param {Reply<'explain'>['actions'][number]['name']} name
   * @param {Record<string, string | number | undefined>} input
   * @returns {Promise<{ message: string }>}
   */
  write(name, input) {
    return this.#call(`api/${name}`, { method: 'POST', body: JSON.stringify(input) });
  }

  /**
   * @param {string} text in Markdown
   * @returns {Promise<import('../../adapters/markdown/elements.ts').Element[]>}
   */
  parse(text) {
    return this.#call('markdown', { method: 'POST', body: JSON.stringify({ text }) });
  }

  /**
   * A link into Temporal's UI. Control's own gets the token that this page was given.
   * @param {Reply<'about'>} about
   * @param {string} [workflowId] none for the list
   */
  workflowLink({ workflowsUrl, workflowsTakeToken }, workflowId) {
    if (!workflowsUrl) return undefined;
    const page = workflowId ? `${workflowsUrl}/${encodeURIComponent(workflowId)}` : workflowsUrl;
    return workflowsTakeToken ? `${page}?${new URLSearchParams({ token: this.#token })}` : page;
  }

  /**
   * @template Body
   * @param {string} url
   * @param {RequestInit} request
   * @returns {Promise<Body>}
   */
  async #call(url, request) {
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' };
    const reply = await fetch(url, { ...request, headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() =>
      Promise.reject(new Unreachable('Control is unreachable.')),
    );
    const body = await reply.json().catch(() => undefined);
    if (reply.status === 401) this.#onRefused(body?.error ?? 'The token was refused.');
    if (!body) throw new Unreachable(`Control is unreachable: the answer was ${reply.status}.`);
    if (!reply.ok) throw new Error(body.error ?? `The answer was ${reply.status}.`);
    this.mayWrite = reply.headers.get('control-scope') === 'write';
    return body;
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
