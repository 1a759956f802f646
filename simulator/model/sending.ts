import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import type { ApiFormat } from './api-format.ts';
import { providerError } from './provider-errors.ts';
import type { Failure, Usage } from './script.ts';

const FIRST_WORDS = 'Let me see';

export async function sendEvents(response: ServerResponse, events: Iterable<string>): Promise<undefined> {
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
  await pipeline(async function* () {
    // An endless reply to a fast reader must not starve the rest of the process.
    for (const event of events) yield await setImmediate(event);
  }, response).catch(() => response.destroy());
}

/** `usage` is what a stream that fails still reports. */
export async function sendFailure(
  response: ServerResponse,
  format: ApiFormat,
  failure: Failure,
  usage?: Usage,
): Promise<undefined> {
  const { status, error } = providerError(format.api, failure);
  if (!failure.inStream) {
    if (failure.retryAfter !== undefined) response.setHeader('retry-after', failure.retryAfter);
    return sendJson(response, status, { type: 'error', error });
  }
  const answer = { id: randomUUID().replaceAll('-', ''), model: 'scripted', usage: usage ?? { input: 0, output: 0 } };
  const events = [...format.stream({ ...answer, content: { text: [FIRST_WORDS] } })];
  const last = failure.inStream === 'first' ? 0 : events.findIndex((event) => event.includes(FIRST_WORDS));
  await sendEvents(response, [...events.slice(0, last + 1), ...format.fail(error, usage)]);
}

export function sendJson(response: ServerResponse, status: number, body: object): undefined {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
