import { fetch, type Response } from 'undici';
import type { Endpoint } from '../../config/secrets.ts';
import type { ModelApi } from '../../core/model.ts';
import { headersFor, urlOf } from './endpoint.ts';
import { type Failure, isFailure, notAModel, outage, readFailure } from './faults.ts';
import type { Fields } from './json.ts';
import { type ReplyReader, readStream, readWhole } from './model-reply.ts';
import { Usage } from './usage.ts';

export const CHECK_PROMPT = 'Reply with OK.';
/** OpenAI allows no fewer. */
const TOKENS = 16;
const messages = [{ role: 'user', content: CHECK_PROMPT }];

const CALLS: Record<ModelApi, { path: string; body: Fields }> = {
  'openai-responses': { path: '/responses', body: { input: messages, store: false, max_output_tokens: TOKENS } },
  'openai-chat': { path: '/chat/completions', body: { messages, max_completion_tokens: TOKENS } },
  'anthropic-messages': { path: '/messages', body: { messages, max_tokens: TOKENS } },
};

/** For a server that ignores the limit on tokens. */
const ENOUGH_TOKENS = 200;

/**
 * Makes one streamed call of a few tokens, and returns how it failed. A failure with no fault tells nothing: the
 * endpoint may only dislike this call's form. Rejects only when `signal` aborts.
 */
export async function checkModel(
  endpoint: Endpoint,
  model: string,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<Failure | undefined> {
  const { path, body } = CALLS[endpoint.api];
  try {
    const reply = await fetch(urlOf(endpoint, path), {
      method: 'POST',
      headers: headersFor(endpoint, { 'content-type': 'application/json' }),
      body: JSON.stringify({ model, stream: true, ...body }),
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
    const failure = await (isFailure(reply) ? readFailure : readAnswer)(reply, endpoint);
    return failure && blamingModel(failure, model);
  } catch (error) {
    signal?.throwIfAborted();
    return outage('The endpoint cannot be reached', error, endpoint);
  }
}

async function readAnswer(reply: Response, endpoint: Endpoint): Promise<Failure | undefined> {
  const type = reply.headers.get('content-type') ?? 'no content type';
  const usage = new Usage({ tokens: 0 });
  const reader: ReplyReader = { endpoint, usage };
  const read = type.includes('json') ? readWhole : readStream;
  try {
    for await (const _ of read(reply.body ?? [], reader)) {
      if (reader.failure || usage.tokens > ENOUGH_TOKENS || (usage.finished && read === readStream)) break;
    }
  } catch (error) {
    if (type.includes('event-stream')) return outage('The reply broke off', error, endpoint);
  }
  const hasStreamed = read === readStream && (usage.finished || type.includes('event-stream'));
  return reader.failure ?? (hasStreamed ? undefined : notAModel(`HTTP ${reply.status}: ${type}, not a model's stream`));
}

/** Servers word an unknown model in many ways, but they name it. */
function blamingModel({ detail, isLasting, fault }: Failure, model: string): Failure {
  const namesModel = detail.split(/[\s'"`,;()\\]+/).some((word) => word.replace(/[.:]$/, '') === model);
  const isAboutForm = /token|param|stream|store/i.test(detail.replaceAll(model, ''));
  const isModel = namesModel && !isAboutForm && (!fault || fault.uncertain);
  return { detail, isLasting, fault: isModel ? { kind: 'model', detail } : fault };
}
