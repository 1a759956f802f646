import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { agentFor } from '../../adapters/network/agents.ts';
import { messageOf } from '../../core/errors.ts';
import { routeOf } from './catalogue.ts';
import { type Call, type Context, explained, OperationError, parseInput } from './operation.ts';

/** Runs operations in this process, on the authority of `by`. */
export function localCall(context: Context, by: string): Call {
  return async (operation, input) => {
    const parsed = parseInput(operation.input, input);
    const output = await operation.handle(context, parsed, by).catch((error: unknown) => {
      throw explained(context, error);
    });
    return operation.output.parse(output);
  };
}

/** Longer than any operation waits for GitHub. */
const ANSWERS_WITHIN_MS = 120_000;

export class UnreachableError extends Error {
  override name = 'UnreachableError';
}

/** Runs operations through a Control's API. */
export function remoteCall(apiUrl: string, token: string): Call {
  return async (operation, input) => {
    parseInput(operation.input, input);
    const { method, url } = routeOf(operation);
    const given = Object.entries(input as object).filter(([, value]) => value !== undefined);
    const query = method === 'GET' ? `?${new URLSearchParams(given)}` : '';
    const sent = method === 'POST' ? JSON.stringify(input) : undefined;
    const reply = await send(new URL(`${apiUrl}${url}${query}`), method, token, sent).catch((error: Error) => {
      const cause = messageOf(error.cause ?? error);
      throw new UnreachableError(`Control is unreachable at ${apiUrl} (${cause}). Is "agent-control start" running?`);
    });
    const { statusCode = 0 } = reply;
    const body = (await json(reply).catch(() => undefined)) as { error?: string } | undefined;
    if (statusCode < 300 && body) return body as never;
    throw new OperationError(statusCode, body?.error ?? `${apiUrl} answered ${statusCode}, and is not Control's API.`);
  };
}

/** `fetch`, and even an `import` of node:http, would load undici, which takes a fifth of a short command's time. */
function send(url: URL, method: string, token: string, body: string | undefined): Promise<IncomingMessage> {
  const { request } = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  // A kept connection could be closed just as the next call of `mcp` or `logs --follow` takes it.
  const options = { method, headers, agent: agentFor(url), signal: AbortSignal.timeout(ANSWERS_WITHIN_MS) };
  return new Promise((resolve, reject) => request(url, options, resolve).on('error', reject).end(body));
}
