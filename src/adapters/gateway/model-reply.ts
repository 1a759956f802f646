import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type Endpoint, withoutKey } from './endpoint.ts';
import { type Fields, fieldsOf, parseObject } from './json.ts';
import type { Usage } from './usage.ts';

/** For one event of a stream, or for a whole reply that is not streamed. */
const MAX_PIECE_BYTES = 32 * 1024 * 1024;

export interface ReplyReader {
  endpoint: Endpoint;
  usage: Usage;
  /** An error inside a reply whose status was 200, without the key. */
  onError(error: Fields): void;
}

type Chunks = AsyncIterable<Uint8Array> | Uint8Array[];

/** Yields what the agent gets for each chunk, after counting it. Only whole events pass, so no key hides in a split. */
export async function* readStream(chunks: Chunks, reader: ReplyReader): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let ready = '';
  const parser = createParser({
    maxBufferSize: MAX_PIECE_BYTES,
    onEvent(message) {
      const data = readEvent(message, reader).replaceAll('\n', '\ndata: ');
      ready += `${message.event ? `event: ${message.event}\n` : ''}data: ${data}\n\n`;
    },
    onComment() {
      ready += ':\n\n';
    },
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw error;
    },
  });
  for await (const chunk of chunks) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield ready;
    ready = '';
  }
  // Some servers leave out the blank line after their last event.
  parser.feed('\n\n');
  yield ready;
  if (!reader.usage.finished) throw new Error('it ended before its last event');
}

/** Yields nothing but signs of life until the reply is whole. */
export async function* readWhole(chunks: Chunks, reader: ReplyReader): AsyncGenerator<string> {
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_PIECE_BYTES) throw new Error(`it is larger than ${MAX_PIECE_BYTES / 1024 / 1024} MiB`);
    kept.push(chunk);
    reader.usage.readBytes(chunk.length);
    yield '';
  }
  const text = Buffer.concat(kept).toString();
  const reply = parseObject(text);
  if (!reply) throw new Error('it is not a JSON object');
  reader.usage.readWholeReply(reply);
  yield reply.error ? reportError(text, reader) : text;
}

function readEvent({ event: name, data }: EventSourceMessage, reader: ReplyReader): string {
  const event = parseObject(data);
  if (event) reader.usage.readEvent(event);
  else if (data.trim() === '[DONE]') reader.usage.finished = true;
  else reader.usage.readBytes(data.length);
  const failed = name === 'error' || event?.error || event?.type === 'error' || event?.type === 'response.failed';
  return failed ? reportError(data, reader) : data;
}

function reportError(text: string, reader: ReplyReader): string {
  const safe = withoutKey(text, reader.endpoint);
  const body = parseObject(safe) ?? { message: safe };
  const error = body.error ?? fieldsOf(body.response).error ?? body;
  reader.usage.fail();
  reader.onError(typeof error === 'string' ? { message: error } : fieldsOf(error));
  return safe;
}
