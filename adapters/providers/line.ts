import { type Dispatcher, fetch, type RequestInit } from 'undici';
import type { LimitMet } from '../../core/limits.ts';
import type { Box, BoxProcess } from '../sandbox/sandbox.ts';
import type { Program, Service } from './target.ts';

const MAX_ANSWER_BYTES = 1024 * 1024;
const KEPT_ERROR_CHARS = 64 * 1024;

/** What one call may use to reach its provider. Everything on it ends when `signal` aborts. */
export class Line {
  readonly signal: AbortSignal;
  /** Whether the request may have reached the provider. */
  sent = false;
  /** The end of a program's standard error. */
  errors = '';
  readonly #cut = new AbortController();
  readonly #env: Record<string, string>;
  readonly #started: BoxProcess[] = [];
  #received = 0;

  constructor(env: Record<string, string>, signal: AbortSignal) {
    this.#env = env;
    this.signal = AbortSignal.any([signal, this.#cut.signal]);
  }

  get limitMet(): LimitMet | undefined {
    return this.#started.find((child) => child.limitMet)?.limitMet;
  }

  /** `foreign` are the variables that every sandbox is given, and that are not this provider's. */
  start(box: Box, { argv, cwd, env }: Program, foreign: string[]): BoxProcess {
    const own = { ...env, ...this.#env };
    const unwanted = foreign.filter((name) => !Object.hasOwn(own, name) && name !== 'PATH');
    const script = 'cd "./$1" && for name in $2; do unset "$name"; done && shift 2 && exec "$@"';
    const child = box.spawn(['/bin/sh', '-c', script, 'provider', cwd, unwanted.join(' '), ...argv], {
      env: own,
      signal: this.signal,
    });
    this.#started.push(child);
    child.stdout.on('data', (chunk: Buffer) => this.#count(chunk));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.errors = (this.errors + text).slice(-KEPT_ERROR_CHARS);
    });
    return child;
  }

  /** A `fetch` that carries the service's token, and follows no redirect. */
  fetcher({ tokenVariable }: Service, dispatcher: Dispatcher): Fetch {
    return async (url, init) => {
      const headers = new Headers(init?.headers);
      if (tokenVariable) headers.set('authorization', `Bearer ${this.#env[tokenVariable]}`);
      const options = { ...init, headers: [...headers], redirect: 'manual', signal: this.signal, dispatcher };
      const reply = await fetch(url, options as RequestInit);
      const counter = new TransformStream<Uint8Array, Uint8Array>({
        transform: (chunk, next) => {
          this.#count(chunk);
          next.enqueue(chunk);
        },
      });
      return new Response(reply.body?.pipeThrough(counter), { status: reply.status, headers: [...reply.headers] });
    };
  }

  async close(): Promise<void> {
    this.#cut.abort();
    await Promise.all(this.#started.map((child) => child.exited));
  }

  #count(chunk: Uint8Array): void {
    this.#received += chunk.length;
    if (this.#received > MAX_ANSWER_BYTES) this.#cut.abort(new Error(`it sent more than ${MAX_ANSWER_BYTES} bytes`));
  }
}

export type Fetch = (url: string | URL, init?: globalThis.RequestInit) => Promise<Response>;
