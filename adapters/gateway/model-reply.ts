import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Endpoint } from '../../config/secrets.ts';
import { withoutKey } from './endpoint.ts';
import { type Failure, failureInReply } from './faults.ts';
import { type Fields, fieldsOf, parseObject } from './json.ts';
import { KEEP_ALIVE_EVENTS, type Usage } from './usage.ts';

/** For one event of a stream, or for a whole reply that is not streamed. */
const MAX_PIECE_BYTES = 32 * 1024 * 1024;
const MAX_HELD_EVENTS = 8;
const OPENING_EVENTS = ['response.created', 'response.queued', 'response.in_progress', 'message_start'];

export interface ReplyReader {
  endpoint: Endpoint;
  usage: Usage;
  /** The first error inside a reply whose status was 200, without the key. */
  failure?: Failure;
  /** Set once what is yielded is more than a sign of life. */
  hasBegun?: boolean;
}

type Chunks = AsyncIterable<Uint8Array> | Uint8Array[];

/**
 * Yields what the agent gets for each chunk, after counting it. Only whole events pass, so no key hides in a split.
 * The opening events wait for the first output, so that a call which fails before it can be repeated unnoticed.
 */
export async function* readStream(chunks: Chunks, reader: ReplyReader): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const held: string[] = [];
  let ready = '';
  const parser = createParser({
    maxBufferSize: MAX_PIECE_BYTES,
    onEvent(message) {
      const event = parseObject(message.data);
      const data = readEvent(message, event, reader).replaceAll('\n', '\ndata: ');
      const text = `${message.event ? `event: ${message.event}\n` : ''}data: ${data}\n\n`;
      if (KEEP_ALIVE_EVENTS.includes(String(event?.type))) ready += text;
      else if (!reader.hasBegun && held.length < MAX_HELD_EVENTS && event && isOpening(event)) held.push(text);
      else {
        reader.hasBegun = true;
        ready += held.splice(0).join('') + text;
      }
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

function isOpening({ type, choices, error }: Fields): boolean {
  if (!Array.isArray(choices)) return OPENING_EVENTS.includes(String(type));
  const saysMore = ({ delta, finish_reason }: Fields): boolean =>
    Boolean(finish_reason) || Object.entries(fieldsOf(delta)).some(([name, value]) => name !== 'role' && value);
  return !error && !choices.map(fieldsOf).some(saysMore);
}

function stopReasonOf({ delta, choices, response }: Fields): unknown {
  const choice = fieldsOf(Array.isArray(choices) ? choices[0] : undefined);
  return fieldsOf(delta).stop_reason ?? choice.finish_reason ?? fieldsOf(fieldsOf(response).incomplete_details).reason;
}

function readEvent({ event: name, data }: EventSourceMessage, event: Fields | undefined, reader: ReplyReader): string {
  if (event) reader.usage.readEvent(event);
  else if (data.trim() === '[DONE]') reader.usage.finished = true;
  else reader.usage.readBytes(data.length);
  const failed = name === 'error' || event?.error || event?.type === 'error' || event?.type === 'response.failed';
  const stop = event && stopReasonOf(event);
  if (failed || stop === 'error') return reportError(data, reader);
  if (stop === 'refusal' || stop === 'content_filter') {
    reader.failure ??= failureInReply({ code: 'content_filter', message: "the provider's content filter stopped it" });
  }
  return data;
}

function reportError(text: string, reader: ReplyReader): string {
  const safe = withoutKey(text, reader.endpoint);
  const body = parseObject(safe) ?? { message: safe };
  const error = body.error ?? fieldsOf(body.response).error ?? body;
  reader.usage.fail();
  reader.failure ??= failureInReply(typeof error === 'string' ? { message: error } : fieldsOf(error));
  return safe;
}
