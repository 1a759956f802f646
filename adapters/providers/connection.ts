import { addAbortListener } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Dispatcher, fetch, ProxyAgent, type RequestInit } from 'undici';
import manifest from '../../package.json' with { type: 'json' };
import type { GatewayAddress, OpenSandbox, SandboxProcess } from '../sandbox/sandbox.ts';
import type { Program, Service } from './target.ts';

const MAX_ANSWER_BYTES = 1024 * 1024;
const KEPT_ERROR_CHARS = 64 * 1024;
/** The signal carries the real limit. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const THROUGH_GATEWAY = { uri: 'http://gateway', proxyTunnel: true, headersTimeout: 0, bodyTimeout: 0 };

/** The capability, the scope and the capability's input. */
type Message = Record<string, unknown> & { idempotencyKey: string | undefined };

/** Carries one request to a provider, and the text of its answer back. It ends when `signal` aborts. */
export class ProviderConnection {
  readonly signal: AbortSignal;
  /** Whether the request may have reached the provider. */
  sent = false;
  /** The end of a program's standard error. */
  errors = '';
  child: SandboxProcess | undefined;
  readonly #closing = new AbortController();
  readonly #listener: Disposable;
  readonly #env: Record<string, string>;
  readonly #tool: string | undefined;
  #received = 0;

  /** `tool` is given for an MCP server. */
  constructor(env: Record<string, string>, tool: string | undefined, signal: AbortSignal) {
    this.#env = env;
    this.#tool = tool;
    // Not AbortSignal.any, which Node would keep for good, as the MCP client never removes its listener.
    this.signal = this.#closing.signal;
    this.#listener = addAbortListener(signal, () => this.#closing.abort(signal.reason));
  }

  /** `foreign` are the variables that every sandbox is given, and that are not this provider's. */
  async askProgram(
    sandbox: OpenSandbox,
    { argv, cwd, env }: Program,
    foreign: string[],
    message: Message,
  ): Promise<string> {
    const own = { ...env, ...this.#env };
    const unwanted = foreign.filter((name) => !Object.hasOwn(own, name) && name !== 'PATH');
    const script = 'cd "./$1" && for name in $2; do unset "$name"; done && shift 2 && exec "$@"';
    const command = ['/bin/sh', '-c', script, 'provider', cwd, unwanted.join(' '), ...argv];
    const child = sandbox.spawn(command, { env: own, signal: this.signal });
    this.child = child;
    child.stdout.on('data', (chunk: Buffer) => this.#count(chunk));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.errors = (this.errors + text).slice(-KEPT_ERROR_CHARS);
    });
    if (this.#tool) {
      // The SDK's client transport starts a process of its own. Its server transport speaks the same on any two streams.
      const transport = new StdioServerTransport(child.stdout, child.stdin);
      void child.exited.then(() => transport.close());
      return this.#callTool(transport, this.#tool, message);
    }

    const chunks: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
    this.sent = true;
    child.stdin.end(`${JSON.stringify(message)}\n`);
    const exitCode = await child.exited;
    this.signal.throwIfAborted();
    if (exitCode !== 0) throw new Error(exitCode === null ? 'it was killed' : `it ended with exit code ${exitCode}`);
    return Buffer.concat(chunks).toString();
  }

  async askService({ socketPath }: GatewayAddress, service: Service, message: Message): Promise<string> {
    const dispatcher = new ProxyAgent({ ...THROUGH_GATEWAY, proxyTls: { socketPath } });
    const fetch = this.#fetcher(service, dispatcher);
    try {
      if (this.#tool) {
        const transport = new StreamableHTTPClientTransport(new URL(service.url), { fetch });
        return await this.#callTool(transport, this.#tool, message);
      }
      const headers = new Headers({ 'content-type': 'application/json' });
      if (message.idempotencyKey) headers.set('idempotency-key', message.idempotencyKey);
      this.sent = true;
      const reply = await fetch(service.url, { method: 'POST', headers, body: JSON.stringify(message) });
      const body = await reply.text();
      if (!reply.ok) throw new Error(`it answered HTTP ${reply.status}${body && `: ${body}`}`);
      return body;
    } finally {
      await dispatcher.destroy();
    }
  }

  async close(): Promise<void> {
    this.#listener[Symbol.dispose]();
    this.#closing.abort();
    await this.child?.exited;
  }

  /** Calls one MCP tool, once. The client declares no capability, so the server can ask nothing of Control. */
  async #callTool(transport: Transport, name: string, message: Message): Promise<string> {
    const client = new Client({ name: manifest.name, version: manifest.version });
    const options = { signal: this.signal, timeout: NO_TIMEOUT_MS };
    try {
      await client.connect(transport, options);
      this.sent = true;
      const params = { name, arguments: message };
      const result = await client.request({ method: 'tools/call', params }, CallToolResultSchema, options);
      const text = result.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
      if (result.isError) throw new Error(`its tool ${name} failed: ${text}`);
      return result.structuredContent ? JSON.stringify(result.structuredContent) : text;
    } finally {
      await client.close();
    }
  }

  /** A `fetch` that carries the service's token, and follows no redirect. */
  #fetcher({ tokenVariable }: Service, dispatcher: Dispatcher): FetchLike {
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

  #count(chunk: Uint8Array): void {
    this.#received += chunk.length;
    if (this.#received > MAX_ANSWER_BYTES)
      this.#closing.abort(new Error(`it sent more than ${MAX_ANSWER_BYTES} bytes`));
  }
}
