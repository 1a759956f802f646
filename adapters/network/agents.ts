import type { Agent, AgentOptions } from 'node:http';
import { proxyFor } from '../../config/proxy.ts';

/** An agent for Node's own HTTP clients that reaches `url`, through the operator's proxy if one applies. */
export function agentFor(url: URL, options: AgentOptions = {}): Agent {
  const proxy = proxyFor(url)?.href;
  // An `import` of these would load undici, which takes a fifth of a short command's time.
  const { Agent } = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  return new Agent({ ...options, ...(proxy && { proxyEnv: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy } }) });
}
