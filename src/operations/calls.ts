import { messageOf } from '../core/errors.ts';
import { routeOf } from './catalogue.ts';
import { explained } from './errors.ts';
import { type Call, type Context, OperationError, parseInput } from './operation.ts';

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
    const reply = await fetch(`${apiUrl}${url}${query}`, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: method === 'POST' ? JSON.stringify(input) : undefined,
      redirect: 'error',
      signal: AbortSignal.timeout(ANSWERS_WITHIN_MS),
    }).catch((error: Error) => {
      const cause = messageOf(error.cause ?? error);
      throw new UnreachableError(`Control is unreachable at ${apiUrl} (${cause}). Is "agent-control start" running?`);
    });
    const body = (await reply.json().catch(() => undefined)) as { error?: string } | undefined;
    if (reply.ok && body) return body as never;
    throw new OperationError(
      reply.status,
      body?.error ?? `${apiUrl} answered ${reply.status}, and is not Control's API.`,
    );
  };
}
