import type { LookupAddress, lookup } from 'node:dns';
import { Agent, type IncomingMessage, type ServerResponse } from 'node:http';
import type { LookupFunction, Socket } from 'node:net';
import { type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import type { HostPort } from '../sandbox/sandbox.ts';
import { formatHost, isForbidden, parseHost, resolveHost } from './host-rules.ts';

const MAX_REFUSED_HOSTS = 20;
const MAX_NAME_CHARS = 100;

/** An HTTP proxy to the allowed hosts and to nothing else. */
export class HostProxy {
  readonly #allowed: Set<string>;
  readonly #forbidden: HostPort[];
  readonly #refused = new Set<string>();
  readonly #faults = new Set<string>();
  readonly #agent = new Agent({ keepAlive: true });
  /** Never listens: its own server drops connections from a Unix socket, so requests are handed to it. */
  readonly #proxy = new Server({
    authRealm: 'Control',
    prepareRequestFunction: ({ hostname, port }) => this.#admit(`${hostname}:${port}`),
  });

  constructor(allowed: HostPort[], forbidden: HostPort[]) {
    this.#allowed = new Set(allowed.map(formatHost));
    this.#forbidden = forbidden;
  }

  get refusedHosts(): string[] {
    return [...this.#refused];
  }

  get faults(): string[] {
    return [...this.#faults];
  }

  forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    return this.#proxy.onRequest(request, response);
  }

  tunnel(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    return this.#proxy.onConnect(request, socket, head);
  }

  close(): void {
    this.#agent.destroy();
  }

  async #admit(asked: string): Promise<PrepareRequestFunctionResult> {
    const target = parseHost(asked);
    // A name is looked up only once it is allowed, because a DNS query can carry data out.
    if (!target || !this.#allowed.has(formatHost(target))) {
      throw this.#refuse(target ? formatHost(target) : asked, 'is not in sandbox.allow_hosts');
    }
    const addresses = await resolveHost(target);
    if (await isForbidden(target, addresses, this.#forbidden)) {
      throw this.#refuse(formatHost(target), 'is Control or Temporal, which no sandbox may reach');
    }
    const [first] = addresses;
    if (!first) {
      this.#faults.add(`${formatHost(target)} does not resolve on Control's host. Check the name and the host's DNS.`);
      throw new RequestError(`${formatHost(target)} does not resolve.\n`, 502);
    }
    return { httpAgent: this.#agent, dnsLookup: pinnedTo(first, addresses) as typeof lookup };
  }

  /** The name is the agent's text, and ends up in comments and logs. */
  #refuse(asked: string, why: string): RequestError {
    const name = asked.replace(/[^\w.:[\]-]/g, '?').slice(-MAX_NAME_CHARS);
    if (this.#refused.size < MAX_REFUSED_HOSTS) this.#refused.add(name);
    return new RequestError(`${name} ${why}.\n`, 403);
  }
}

/** The connection goes to the addresses that were checked, whatever a second look-up would say. */
function pinnedTo(first: LookupAddress, all: LookupAddress[]): LookupFunction {
  return (_name, options, done) =>
    process.nextTick(() => (options.all ? done(null, all) : done(null, first.address, first.family)));
}
