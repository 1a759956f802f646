import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate, zstdDecompress } from 'node:zlib';
import type { ModelApi } from '../../core/model.ts';
import { type Endpoint, headersFor, urlOf } from './endpoint.ts';
import { fieldsOf, parseObject } from './json.ts';
import { estimateRequest } from './usage.ts';

export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

const PATHS: Record<ModelApi, string[]> = {
  'openai-responses': ['/v1/responses', '/v1/responses/compact'],
  'openai-chat': ['/v1/chat/completions'],
  'anthropic-messages': ['/v1/messages', '/v1/messages/count_tokens'],
};
/** No other header of the agent's is sent on: not its credentials, nor its choice of organisation or project. */
const PASSED_HEADERS =
  /^(accept|user-agent|originator|anthropic-(version|beta)|openai-beta|(session|thread|conversation)[-_]id|x-(codex|openai-internal)-.*|x-openai-subagent|x-client-request-id|x-session-affinity)$/;

type Decoder = (body: Buffer, limit: { maxOutputLength: number }) => Promise<Buffer>;
const DECODERS: ReadonlyMap<string, Decoder> = new Map<string, Decoder>([
  ['identity', async (body) => body],
  ['gzip', promisify(gunzip)],
  ['deflate', promisify(inflate)],
  ['br', promisify(brotliDecompress)],
  ['zstd', promisify(zstdDecompress)],
]);

/** A call as the endpoint will get it. */
export interface ModelRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
  streamed: boolean;
  /** Counting tokens costs none. */
  free: boolean;
  estimate: number;
}

/** The gateway's own answer to a call that it does not pass on. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }

  /** In a shape that the clients of all three APIs show. */
  send(response: ServerResponse): void {
    response.writeHead(this.status, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ type: 'error', error: { type: 'gateway_error', message: this.message } }));
  }
}

export async function readModelRequest(
  request: IncomingMessage,
  endpoint: Endpoint,
  onTraffic: () => void,
): Promise<ModelRequest> {
  const [path = '', query] = (request.url ?? '').split('?');
  if (request.method !== 'POST' || !PATHS[endpoint.api].includes(path)) {
    throw new Refusal(404, `The gateway passes on only POST ${PATHS[endpoint.api].join(' and ')}.`);
  }
  const body = parseObject(await readBody(request, onTraffic));
  if (!body) throw new Refusal(400, 'The request is not a JSON object.');
  if (body.background)
    throw new Refusal(400, 'Background requests are refused, because their tokens cannot be counted.');
  if (endpoint.api === 'openai-chat' && body.stream) {
    body.stream_options = { ...fieldsOf(body.stream_options), include_usage: true };
  }

  const url = urlOf(endpoint, path.slice('/v1'.length));
  if (new URLSearchParams(query).get('beta') === 'true') url.searchParams.set('beta', 'true');
  const passed = Object.entries(request.headers).filter(([name]) => PASSED_HEADERS.test(name));
  const headers = Object.fromEntries(passed.map(([name, value]) => [name, String(value)]));
  return {
    url,
    headers: headersFor(endpoint, { ...headers, 'content-type': 'application/json', 'accept-encoding': 'identity' }),
    // Written anew, so that the endpoint reads what was checked here even if a key was given twice.
    body: JSON.stringify(body),
    streamed: Boolean(body.stream),
    free: path.endsWith('/count_tokens'),
    estimate: estimateRequest(body),
  };
}

async function readBody(request: IncomingMessage, onTraffic: () => void): Promise<string> {
  const tooLarge = new Refusal(413, `The request is larger than ${MAX_REQUEST_BYTES / 1024 / 1024} MiB.`);
  const encoding = request.headers['content-encoding']?.toLowerCase() ?? 'identity';
  const decode = DECODERS.get(encoding);
  if (!decode) throw new Refusal(415, `The request's encoding must be one of ${[...DECODERS.keys()].join(', ')}.`);

  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    onTraffic();
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) throw tooLarge;
    chunks.push(chunk);
  }
  try {
    return (await decode(Buffer.concat(chunks), { maxOutputLength: MAX_REQUEST_BYTES })).toString();
  } catch (error) {
    throw fieldsOf(error).code === 'ERR_BUFFER_TOO_LARGE'
      ? tooLarge
      : new Refusal(400, `The request is not valid ${encoding}.`);
  }
}
