import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate, zstdDecompress } from 'node:zlib';
import type { Endpoint } from '../../config/secrets.ts';
import type { ModelApi } from '../../core/model.ts';
import type { PricedModels } from '../prices.ts';
import { allowedHeaders, checkBody, checkQuery } from './allowed/request.ts';
import type { Estimate } from './call-cost.ts';
import { headersFor, urlOf } from './endpoint.ts';
import { fieldsOf, parseObject } from './json.ts';
import { Refusal } from './refusal.ts';
import { estimateRequest } from './usage.ts';

export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

const PATHS: Record<ModelApi, string[]> = {
  'openai-responses': ['/v1/responses', '/v1/responses/compact'],
  'openai-chat': ['/v1/chat/completions'],
  'anthropic-messages': ['/v1/messages', '/v1/messages/count_tokens'],
};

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
  model: string;
  streamed: boolean;
  /** Counting tokens costs none. */
  free: boolean;
  estimate: Estimate;
}

export async function readModelRequest(
  request: IncomingMessage,
  { endpoint, models }: { endpoint: Endpoint; models: PricedModels },
  onTraffic: () => void,
): Promise<ModelRequest> {
  const [path = '', ...query] = (request.url ?? '').split('?');
  if (request.method !== 'POST' || !PATHS[endpoint.api].includes(path)) {
    throw new Refusal(404, `The gateway passes on only POST ${PATHS[endpoint.api].join(' and ')}.`);
  }
  const body = parseObject(await readBody(request, onTraffic));
  if (!body) throw new Refusal(400, 'The request is not a JSON object.');
  checkBody(body, endpoint.api, [...models.keys()]);
  checkQuery(query.join('?'));
  const headers = allowedHeaders(request.headers);
  if (endpoint.api === 'openai-chat' && body.stream) {
    body.stream_options = { ...fieldsOf(body.stream_options), include_usage: true };
  }

  const url = urlOf(endpoint, path.slice('/v1'.length));
  if (query[0]) url.searchParams.set('beta', 'true');
  const free = path.endsWith('/count_tokens');
  return {
    url,
    headers: headersFor(endpoint, { ...headers, 'content-type': 'application/json', 'accept-encoding': 'identity' }),
    // Written anew, so that the endpoint reads what was checked here even if a key was given twice.
    body: JSON.stringify(body),
    model: String(body.model),
    streamed: Boolean(body.stream),
    free,
    estimate: free ? { input: { tokens: 0 }, maxOutput: 0, isStreamed: false } : estimateRequest(body),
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
