import { fetch } from 'undici';
import type { ModelFault } from '../../core/model.ts';
import { type Endpoint, headersFor, urlOf } from './endpoint.ts';
import { outage, readFailure } from './faults.ts';

const TIMEOUT_MS = 15_000;

/**
 * Lists the endpoint's models, which costs nothing. Undefined means healthy, or that there is no telling: some servers
 * have no such list, and some keys may call models but not list them. Rejects only when `signal` aborts.
 */
export async function checkEndpoint(endpoint: Endpoint, signal: AbortSignal): Promise<ModelFault | undefined> {
  try {
    const reply = await fetch(urlOf(endpoint, '/models'), {
      headers: headersFor(endpoint),
      redirect: 'manual',
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    if (!reply.ok && reply.status !== 403 && reply.status !== 501) return (await readFailure(reply, endpoint)).fault;
    await reply.body?.cancel();
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return outage('The endpoint cannot be reached', error, endpoint);
  }
}
