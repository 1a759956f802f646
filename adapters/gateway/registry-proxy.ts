import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { unescape as decode } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { mapValues, maxBy, omitBy, pickBy } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { proxyFor } from '../../config/proxy.ts';
import type { Registry } from '../../config/secrets.ts';
import { messageOf } from '../../core/errors.ts';
import { certificateFault, proxyFault } from '../network/advice.ts';
import { agentFor } from '../network/agents.ts';
import { fieldsOf } from './json.ts';
import { mask, maskStream } from './mask.ts';
import type { ServerCertificate } from './server-certificate.ts';

/** With the token go only these. Others can make a server take another method, path or host. */
const READING_HEADERS =
  /^(accept|user-agent|range|if-[a-z-]+|cache-control|pragma|npm-(command|scope|session|in-ci)|pacote-[a-z-]+)$/;
const HOP_HEADERS = /^(host|connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|alt-svc)$/;
/** Package managers retry a 5xx for minutes, and give up at once on this. */
const LASTING_FAULT = 424;
const IDLE_MS = 30_000;
const MAX_REDIRECTS_KEPT = 1000;
const MAX_DECODINGS = 3;

export interface RegistryHost {
  origin: URL;
  registries: Registry[];
  /** Whether `sandbox.allow_hosts` has it too, so that any other request may pass, without the token. */
  allowed: boolean;
  /** For an HTTPS host. */
  certificate: ServerCertificate | undefined;
  onFault(sentence: string): void;
}

/** Stands in for one host of `registries`, and adds the token to the requests that read under a registry's URL. */
export class RegistryProxy {
  /** Never listens: tunnels to the host are handed to it. */
  readonly server: http.Server;
  readonly origin: URL;
  readonly #host: RegistryHost;
  readonly #agent: http.Agent;
  readonly #secrets: string[];
  /** Where the registry has sent a reader on its own host, such as a signed link to a file. */
  readonly #redirects = new LRUCache<string, true>({ max: MAX_REDIRECTS_KEPT });

  constructor(host: RegistryHost) {
    const { origin, certificate } = host;
    this.origin = origin;
    this.#host = host;
    this.#agent = agentFor(origin, { keepAlive: true, timeout: IDLE_MS });
    this.#secrets = host.registries.flatMap((registry) => registry.secrets);
    const options = { requestTimeout: 0, keepAliveTimeout: 0, cert: certificate?.cert, key: certificate?.key };
    this.server = origin.protocol === 'https:' ? https.createServer(options) : http.createServer(options);
    this.server.on('request', (request, response) => this.serve(request.url ?? '', request, response));
    this.server.on('tlsClientError', (error) => {
      if (!/ALERT_(UNKNOWN_CA|BAD_CERTIFICATE|CERTIFICATE_UNKNOWN)/.test(String(fieldsOf(error).code))) return;
      host.onFault(
        `A tool did not trust the gateway's certificate for ${origin.host}. Remove its own certificate setting, or point that at $SSL_CERT_FILE.`,
      );
    });
  }

  async serve(path: string, request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const url = path.startsWith('/') && URL.parse(this.origin.origin + path);
    if (!url) return answer(request, response, 400, 'The request has no path.');
    const reads = request.method === 'GET' || request.method === 'HEAD';
    const registry = reads ? registryOf(url, this.#host.registries) : undefined;
    if (!registry && !this.#host.allowed && !(reads && this.#redirects.has(url.href))) {
      const urls = this.#host.registries.map((each) => each.url).join(' and ');
      const why = `Only reading under ${urls} is allowed on ${url.host}. For more, add a registry for that URL, or the host to sandbox.allow_hosts.`;
      // npm posts its audit at every install, and does without.
      if (reads) this.#host.onFault(why);
      return answer(request, response, 403, why);
    }
    try {
      await this.#relay(url, registry, request, response);
    } catch (error) {
      if (response.headersSent || request.socket.destroyed) return void response.destroy();
      const { status, sentence } = this.#explain(error);
      this.#host.onFault(sentence);
      answer(request, response, status, sentence);
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  async #relay(
    url: URL,
    registry: Registry | undefined,
    request: http.IncomingMessage,
    response: http.ServerResponse,
  ): Promise<void> {
    // No compression is asked for, so that a token in the reply can be found.
    const headers = registry
      ? {
          ...pickBy(request.headers, (_, name) => READING_HEADERS.test(`${name}`)),
          authorization: registry.authorization,
        }
      : omitBy(request.headers, (_, name) => HOP_HEADERS.test(`${name}`));
    const { request: send } = url.protocol === 'https:' ? https : http;
    const sent = send(url, { method: request.method, headers, agent: this.#agent }).on('error', () => {});
    response.once('close', () => response.writableFinished || sent.destroy());
    if (registry) sent.end();
    else request.pipe(sent);

    const [reply] = (await once(sent, 'response')) as [http.IncomingMessage];
    const status = reply.statusCode ?? 502;
    if (status === 407)
      throw Object.assign(new Error('the proxy wants a login'), { statusCode: reply.resume().statusCode });
    const passed = omitBy(reply.headers, (_, name) => HOP_HEADERS.test(`${name}`) || name === 'transfer-encoding');
    if (!registry) return pipeline(reply, response.writeHead(status, passed));

    if (status === 401 || status === 403) {
      this.#host.onFault(
        `The registry ${registry.url} answered ${status} to the token of registries.${registry.name}. Check that the token is current and may read that package.`,
      );
    }
    const next = reply.headers.location && URL.parse(reply.headers.location, url.href);
    if (next) this.#redirects.set(next.href, true);
    // A session cookie is as good as the token, and some registries have a page that shows the token itself.
    const { 'set-cookie': _, ...rest } = passed;
    response.writeHead(
      status,
      mapValues(rest, (value) => mask(String(value), this.#secrets)),
    );
    await pipeline(maskStream(reply, this.#secrets), response);
  }

  #explain(error: unknown): { status: number; sentence: string } {
    const { host } = this.origin;
    const distrust = certificateFault(host, error);
    if (distrust) return { status: LASTING_FAULT, sentence: distrust };
    const proxy = proxyFor(this.origin);
    const { statusCode, syscall, code } = fieldsOf(error);
    if (proxy && typeof statusCode === 'number')
      return { status: statusCode < 500 ? LASTING_FAULT : 502, sentence: proxyFault(proxy, host, statusCode) };
    if (proxy && (syscall === 'connect' || syscall === 'getaddrinfo'))
      return { status: 502, sentence: proxyFault(proxy, host, undefined) };
    const sentence = `The registry at ${host} cannot be reached (${code ?? messageOf(error)}). Check its URL, and HTTPS_PROXY on Control's host.`;
    return { status: 502, sentence };
  }
}

/** In the shape that npm shows. */
function answer(request: http.IncomingMessage, response: http.ServerResponse, status: number, error: string): void {
  request.resume();
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
}

/** The registry whose URL this one is under; of several, the narrowest. */
function registryOf(url: URL, registries: Registry[]): Registry | undefined {
  if (mayTraverse(url.pathname)) return undefined;
  const covering = registries.filter((registry) => {
    const { origin, pathname } = new URL(registry.url);
    return origin === url.origin && `${url.pathname}/`.startsWith(pathname.replace(/\/?$/, '/'));
  });
  return maxBy(covering, (registry) => registry.url.length);
}

/** `URL` has resolved the plain dots. A server may also find some behind an encoded slash, or before a semicolon. */
function mayTraverse(path: string): boolean {
  let decoded = path;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = decode(decoded);
  return /[/\\]\.\.(?![\w.-])/.test(decoded);
}
