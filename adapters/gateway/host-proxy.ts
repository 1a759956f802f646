import type { LookupAddress, lookup } from 'node:dns';
import { Agent, type IncomingMessage, type ServerResponse } from 'node:http';
import type { LookupFunction, Socket } from 'node:net';
import { groupBy } from 'es-toolkit';
import { type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { hostOf, proxyFor } from '../../config/proxy.ts';
import type { Registry } from '../../config/secrets.ts';
import { proxyFault } from '../network/advice.ts';
import type { HostPort } from '../sandbox/sandbox.ts';
import { beforeTlsAnswer, checkCertificate } from './certificate-check.ts';
import { formatHost, isForbidden, parseHost, resolveHost } from './host-rules.ts';
import { RegistryProxy } from './registry-proxy.ts';
import type { ServerCertificate } from './server-certificate.ts';

const MAX_REFUSED_HOSTS = 20;
const MAX_FAULTS = 20;
const MAX_NAME_CHARS = 100;
/** The first of proxy-chain's own statuses. */
const CONNECTION_FAILED = 590;

export interface HostRules {
  allowed: HostPort[];
  forbidden: HostPort[];
  registries: Registry[];
  /** What the HTTPS hosts of `registries` present to the sandbox. */
  certificate: ServerCertificate | undefined;
}

/** A tunnel through the operator's proxy. */
interface Chained {
  status?: number | undefined;
}

/** An HTTP proxy to the allowed hosts and the registries, and to nothing else. */
export class HostProxy {
  readonly refusedHosts = new Set<string>();
  readonly faults = new Set<string>();
  readonly #allowed: Set<string>;
  readonly #forbidden: HostPort[];
  readonly #registries = new Map<string, RegistryProxy>();
  readonly #certificateChecks = new Map<string, Promise<void>>();
  readonly #admitted = new WeakSet<IncomingMessage>();
  readonly #closing = new AbortController();
  readonly #agent = new Agent({ keepAlive: true });
  /** Never listens: its own server drops connections from a Unix socket, so requests are handed to it. */
  readonly #proxy = new Server({
    authRealm: 'Control',
    prepareRequestFunction: ({ hostname, port, request, isHttp }) =>
      this.#admit(`${hostname}:${port}`, request, isHttp),
  });

  constructor({ allowed, forbidden, registries, certificate }: HostRules) {
    this.#allowed = new Set(allowed.map(formatHost));
    this.#forbidden = forbidden;
    for (const [name, served] of Object.entries(groupBy(registries, ({ url }) => new URL(url).origin))) {
      const origin = new URL(name);
      const host = formatHost(hostOf(origin));
      const onFault = (sentence: string): void => this.#report(sentence);
      const allowed = this.#allowed.has(host);
      this.#registries.set(host, new RegistryProxy({ origin, registries: served, allowed, certificate, onFault }));
    }
    for (const event of ['tunnelConnectResponded', 'tunnelConnectFailed']) {
      this.#proxy.on(event, ({ customTag, response }: { customTag: Chained; response: IncomingMessage }) => {
        customTag.status = response.statusCode;
      });
    }
  }

  async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(request.url ?? '');
    if (url?.protocol !== 'http:') return this.#proxy.onRequest(request, response);
    const target = hostOf(url);
    const registry = this.#registries.get(formatHost(target));
    if (registry?.origin.protocol === 'http:' && !(await this.#isForbidden(target)))
      return registry.serve(url.pathname + url.search, request, response);

    // The operator's proxy must read the same host in it as was checked here.
    request.url = url.href;
    await this.#proxy.onRequest(request, response);
    const proxy = proxyFor(url);
    if (!proxy || !this.#admitted.has(request) || request.socket.destroyed) return;
    // proxy-chain answers a refused login on the bare socket.
    if (!response.headersSent) this.#report(proxyFault(proxy, url.host, 407));
    else if (response.statusCode >= CONNECTION_FAILED) this.#report(proxyFault(proxy, url.host, undefined));
  }

  tunnel(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    return this.#proxy.onConnect(request, socket, head);
  }

  close(): void {
    this.#closing.abort();
    this.#agent.destroy();
    for (const registry of this.#registries.values()) registry.close();
  }

  async #admit(asked: string, request: IncomingMessage, isHttp: boolean): Promise<PrepareRequestFunctionResult> {
    const target = parseHost(asked);
    const host = target ? formatHost(target) : asked;
    const registry = isHttp ? undefined : this.#registries.get(host);
    // A name is looked up only once it is allowed, because a DNS query can carry data out.
    if (!target || !(registry || this.#allowed.has(host))) throw this.#refuse(host, 'is not in sandbox.allow_hosts');
    const proxy = proxyFor(new URL(`${isHttp ? 'http' : 'https'}://${host}`));
    const addresses = registry || proxy ? undefined : await resolveHost(target);
    if (await this.#isForbidden(target, addresses))
      throw this.#refuse(host, 'is Control or Temporal, which no sandbox may reach');
    if (registry) return { customConnectServer: registry.server };

    const pinned = addresses && this.#pin(host, addresses);
    this.#admitted.add(request);
    const chained: Chained = {};
    if (!isHttp) {
      request.url = host;
      beforeTlsAnswer(request.socket, () => this.#checkCertificate(host, pinned));
      request.socket.once('finish', () => {
        if (proxy && chained.status !== 200) this.#report(proxyFault(proxy, host, chained.status));
      });
    }
    const dnsLookup = pinned as typeof lookup | undefined;
    return { httpAgent: this.#agent, dnsLookup, upstreamProxyUrl: proxy?.href, customTag: chained };
  }

  /** Behind a proxy the host may have no DNS for outside names, so a name is looked up only if its port matters. */
  async #isForbidden(target: HostPort, addresses?: LookupAddress[]): Promise<boolean> {
    if (!this.#forbidden.some(({ port }) => port === target.port)) return false;
    return isForbidden(target, addresses ?? (await resolveHost(target)), this.#forbidden);
  }

  /** The connection goes to the addresses that were checked, whatever a second look-up would say. */
  #pin(host: string, all: LookupAddress[]): LookupFunction {
    const [first] = all;
    if (!first) {
      this.#report(`${host} does not resolve on Control's host. Check the name, or set HTTPS_PROXY there.`);
      throw new RequestError(`${host} does not resolve.\n`, 502);
    }
    return (_name, options, done) =>
      process.nextTick(() => (options.all ? done(null, all) : done(null, first.address, first.family)));
  }

  #checkCertificate(host: string, pinned: LookupFunction | undefined): Promise<void> {
    const check =
      this.#certificateChecks.get(host) ??
      checkCertificate(host, pinned, this.#closing.signal).then((fault) => void (fault && this.#report(fault)));
    this.#certificateChecks.set(host, check);
    return check;
  }

  #report(sentence: string): void {
    if (this.faults.size < MAX_FAULTS) this.faults.add(sentence);
  }

  /** The name is the agent's text, and ends up in comments and logs. */
  #refuse(asked: string, why: string): RequestError {
    const name = asked.replace(/[^\w.:[\]-]/g, '?').slice(-MAX_NAME_CHARS);
    if (this.refusedHosts.size < MAX_REFUSED_HOSTS) this.refusedHosts.add(name);
    return new RequestError(`${name} ${why}.\n`, 403);
  }
}
