import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import type { ModelApi } from '../../core/model.ts';
import type { ApiFormat, ProviderError } from './api-format.ts';
import type { Failure, FailureKind, Usage } from './script.ts';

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

/** The status, the provider's own name for the error, its message, and any further fields. */
type Shape = [status: number, code: string, message: string, more?: object];

const BAD_REQUEST = 'invalid_request_error';

const OPENAI: Record<FailureKind, Shape> = {
  'no-credit': [
    429,
    'insufficient_quota',
    'You exceeded your current quota, please check your plan and billing details.',
  ],
  'spend-limit': [429, 'project_spend_limit_exceeded', 'Your project has reached its monthly budget.'],
  'rate-limit': [429, 'rate_limit_exceeded', 'Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000.'],
  overloaded: [503, 'server_is_overloaded', 'Our servers are currently overloaded. Please try again later.'],
  timeout: [408, 'timeout', 'Request timed out.'],
  'unknown-model': [400, 'model_not_found', 'The requested model does not exist.'],
  'too-long': [400, 'context_length_exceeded', 'Your input exceeds the context window of this model.'],
  flagged: [400, 'cyber_policy', 'This request has been flagged for possible cybersecurity risk.'],
  'foreign-reasoning': [400, 'invalid_encrypted_content', 'The encrypted content gAAA...DQ== could not be verified.'],
};

/** OpenRouter has only the status for a code. */
const OPENROUTER: Record<FailureKind, Shape> = {
  'no-credit': [402, '', 'Insufficient credits. Add more and retry the request.'],
  'spend-limit': [403, '', 'Key limit exceeded.'],
  'rate-limit': [429, '', 'Rate limit exceeded.'],
  overloaded: [502, '', 'Provider returned error'],
  timeout: [408, '', 'Your request timed out.'],
  'unknown-model': [400, '', 'That is not a valid model ID'],
  'too-long': [400, '', "This endpoint's maximum context length is 200000 tokens."],
  flagged: [403, '', 'Your input was flagged for "violence".', { metadata: { reasons: ['violence'] } }],
  'foreign-reasoning': [400, '', 'Provider returned error', { metadata: { raw: 'Corrupted thought signature.' } }],
};

const SPEND_CAP = { details: { error_code: 'enforced_spend_limit_reached' } };

const ANTHROPIC: Record<FailureKind, Shape> = {
  'no-credit': [400, BAD_REQUEST, 'Your credit balance is too low to access the Anthropic API.'],
  'spend-limit': [429, 'rate_limit_error', 'Your organization has reached its monthly cap.', SPEND_CAP],
  'rate-limit': [429, 'rate_limit_error', "This request would exceed your organization's rate limit."],
  overloaded: [529, 'overloaded_error', 'Overloaded'],
  timeout: [504, 'timeout_error', 'Request timed out.'],
  'unknown-model': [404, 'not_found_error', 'model: unknown'],
  'too-long': [400, BAD_REQUEST, 'prompt is too long: 213462 tokens > 200000 maximum'],
  flagged: [400, BAD_REQUEST, 'Output blocked by content filtering policy'],
  'foreign-reasoning': [400, BAD_REQUEST, 'messages.1.content.0: Invalid `signature` in `thinking` block'],
};

const SHAPES = { 'openai-responses': OPENAI, 'openai-chat': OPENROUTER, 'anthropic-messages': ANTHROPIC };

function providerError(api: ModelApi, failure: Failure): { status: number; error: ProviderError } {
  const { kind, status: given, inStream, retryAfter } = failure;
  if (kind === undefined) {
    return { status: given, error: { type: 'api_error', message: failure.message ?? `Scripted failure ${given}` } };
  }
  const [status, code, usual, more] = SHAPES[api][kind];
  const delay = inStream && retryAfter !== undefined ? ` Please try again in ${retryAfter}s.` : '';
  const names = {
    'openai-responses': { type: status === 400 ? BAD_REQUEST : code, code },
    'openai-chat': { code: status },
    'anthropic-messages': { type: code },
  }[api];
  return { status, error: { ...names, message: `${failure.message ?? usual}${delay}`, ...more } };
}
