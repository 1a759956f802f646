import type { Parts } from '../../core/cost.ts';
import { type Fields, fieldsOf } from './json.ts';

const BYTES_PER_TOKEN = 4;
/** An image is billed by its dimensions, at a small part of what its base64 would suggest. */
const IMAGE_STAND_IN = ' '.repeat(2000 * BYTES_PER_TOKEN);
const FINAL_EVENTS = ['response.completed', 'response.incomplete', 'response.failed', 'message_stop'];
const KEEP_ALIVE_EVENTS = ['ping', 'keepalive'];
/** OpenAI's input includes its cached tokens. Anthropic reports those beside the input. */
const INPUT_FIELDS = ['input_tokens', 'prompt_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];

export function estimateRequest(body: Fields): number {
  const text = JSON.stringify(body, (name, value: unknown) => {
    const dataUrl = name === 'image_url' && String(fieldsOf(value).url ?? value).startsWith('data:image/');
    const source = name === 'source' && String(fieldsOf(value).media_type).startsWith('image/');
    return dataUrl || source ? IMAGE_STAND_IN : value;
  });
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** What one call has cost so far: the last usage reported, plus an estimate of what came after. Reads all three APIs. */
export class Usage {
  /** The reply has said that it is whole. */
  finished = false;
  readonly #requestEstimate: number;
  readonly #reported: Record<string, number> = {};
  #cached = 0;
  #unreportedBytes = 0;
  #itemWasStreamed = false;
  #hasOutput = false;
  #failed = false;

  constructor(requestEstimate: number) {
    this.#requestEstimate = requestEstimate;
  }

  get tokens(): number {
    const reported = this.#reported;
    if (this.#failed && !this.#hasOutput && Object.keys(reported).length === 0) return 0;
    const input = INPUT_FIELDS.reduce((sum, name) => sum + (reported[name] ?? 0), 0);
    const output = reported.output_tokens ?? reported.completion_tokens ?? 0;
    const known = reported.total_tokens
      ? Math.max(reported.total_tokens, input + output)
      : (input || this.#requestEstimate) + output;
    return known + Math.ceil(this.#unreportedBytes / BYTES_PER_TOKEN);
  }

  /** The parts of the count that have their own price. */
  get parts(): Parts {
    const { tokens } = this;
    const reported = this.#reported.output_tokens ?? this.#reported.completion_tokens ?? 0;
    const output = Math.min(tokens, reported + Math.ceil(this.#unreportedBytes / BYTES_PER_TOKEN));
    return { output, cached: Math.min(tokens - output, this.#cached) };
  }

  readEvent(event: Fields): void {
    const type = String(event.type);
    if (KEEP_ALIVE_EVENTS.includes(type)) return;
    const choices = Array.isArray(event.choices) ? event.choices.map(fieldsOf) : [];
    const bytes = this.#outputBytes(event, choices);
    this.#hasOutput ||= bytes > 0;
    // Until the end every event counts for something, so that no kind of endless stream is free.
    this.#unreportedBytes += this.finished ? bytes : Math.max(bytes, 1);
    this.finished ||=
      FINAL_EVENTS.includes(type) ||
      Boolean(fieldsOf(event.delta).stop_reason) ||
      choices.some((each) => each.finish_reason);
    this.#readReport(event.usage ?? fieldsOf(event.response).usage ?? fieldsOf(event.message).usage);
  }

  /** Counts bytes whose meaning is not known, such as those of a reply that is not streamed. */
  readBytes(count: number): void {
    this.#unreportedBytes += count;
  }

  readWholeReply(reply: Fields): void {
    this.finished = true;
    this.#readReport(reply.usage);
  }

  fail(): void {
    this.#failed = true;
    this.finished = true;
  }

  #outputBytes(event: Fields, choices: Fields[]): number {
    if (event.type === 'response.output_item.done') {
      const repeated = this.#itemWasStreamed;
      this.#itemWasStreamed = false;
      return repeated ? 0 : textBytes(event.item);
    }
    if (event.delta) this.#itemWasStreamed = true;
    return textBytes([event.delta, event.content_block, choices.map((choice) => choice.delta)]);
  }

  /** Figures are cumulative. Zero is a placeholder that some servers send, and leaves the estimate in force. */
  #readReport(usage: unknown): void {
    const { input_tokens_details, prompt_tokens_details, cache_read_input_tokens } = fieldsOf(usage);
    const cached = cache_read_input_tokens ?? fieldsOf(input_tokens_details ?? prompt_tokens_details).cached_tokens;
    if (Number.isSafeInteger(cached)) this.#cached = Math.max(this.#cached, Number(cached));
    for (const name of [...INPUT_FIELDS, 'output_tokens', 'completion_tokens', 'total_tokens']) {
      const count = fieldsOf(usage)[name];
      if (typeof count !== 'number' || !Number.isSafeInteger(count) || count <= 0) continue;
      const grew = count > (this.#reported[name] ?? 0);
      if (grew) this.#reported[name] = count;
      if (!INPUT_FIELDS.includes(name) && (grew || this.finished)) this.#unreportedBytes = 0;
    }
  }
}

function textBytes(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (typeof value !== 'object' || value === null) return 0;
  return Object.entries(value).reduce((sum, [name, each]) => sum + (name === 'type' ? 0 : textBytes(each)), 0);
}
