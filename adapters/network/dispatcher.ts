import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { proxyFor } from '../../config/proxy.ts';

/** A dispatcher for `fetch` that goes through the operator's proxy where one applies. */
export function createDispatcher(timeouts: Pick<Agent.Options, 'headersTimeout' | 'bodyTimeout'> = {}): Dispatcher {
  return new Agent({
    ...timeouts,
    factory(origin, options) {
      const proxy = proxyFor(new URL(origin));
      // Many proxies open tunnels to port 443 only, so plain HTTP is forwarded.
      return proxy ? new ProxyAgent({ ...timeouts, uri: proxy.href, proxyTunnel: false }) : new Pool(origin, options);
    },
  });
}
