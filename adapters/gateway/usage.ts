import { mergeWith, sumBy } from 'es-toolkit';
import type { Tokens } from '../../core/cost.ts';
import type { CountedParts, Estimate } from './call-cost.ts';
import { type Fields, fieldsOf } from './json.ts';

const BYTES_PER_TOKEN = 4;
/** An image is billed by its dimensions, at a small part of what its base64 would suggest. */
const IMAGE_BYTES = 2000 * BYTES_PER_TOKEN;
const IMAGE_TYPES = ['input_image', 'image_url', 'image'];
const FINAL_EVENTS = ['response.completed', 'response.incomplete', 'response.failed', 'message_stop'];
export const KEEP_ALIVE_EVENTS = ['ping', 'keepalive'];
const INPUT_FIELDS = ['input_tokens', 'prompt_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];

/** For a request that sets no limit: the most that today's models write in one reply. */
const MAX_OUTPUT_TOKENS = 128_000;

type CacheParts = Record<'cached' | 'written' | 'writtenForAnHour', number>;

/** Nothing says beforehand what is in the cache, so all input counts as new, and as written if the request asks for that. */
export function estimateRequest(body: Fields): Estimate {
  const lifetimes = new Set<unknown>();
  const text = JSON.stringify(body, (name, value: unknown) => {
    if (name === 'cache_control' && value) lifetimes.add(fieldsOf(value).ttl);
    return value;
  });
  const bytes = Buffer.byteLength(text) - sumBy([body.input, body.messages].flat(), imageExcess);
  const tokens = Math.ceil(bytes / BYTES_PER_TOKEN);
  const parts = lifetimes.has('1h') ? { writtenForAnHour: tokens } : lifetimes.size > 0 ? { written: tokens } : {};
  const limits = [body.max_output_tokens, body.max_completion_tokens, body.max_tokens].map(countIn);
  return {
    input: { tokens, ...parts },
    maxOutput: Math.max(...limits) || MAX_OUTPUT_TOKENS,
    isStreamed: body.stream === true,
  };
}

/** By how many bytes the images in a message or a tool's result overstate their tokens. Elsewhere one is billed as text. */
function imageExcess(holder: unknown): number {
  const { content, output } = fieldsOf(holder);
  return sumBy([content, output].filter(Array.isArray).flat(), (part) =>
    IMAGE_TYPES.includes(String(fieldsOf(part).type)) ? JSON.stringify(part).length - IMAGE_BYTES : imageExcess(part),
  );
}

/** What one call has cost so far: the last usage reported, plus an estimate of what came after. Reads all three APIs. */
export class Usage {
  /** The reply has said that it is whole. */
  finished = false;
  readonly #requestEstimate: Tokens;
  readonly #reported: Record<string, number> = {};
  readonly #cache: CacheParts = { cached: 0, written: 0, writtenForAnHour: 0 };
  #unreportedBytes = 0;
  #itemWasStreamed = false;
  #hasOutput = false;
  #failed = false;
  #isWhole = false;

  constructor(requestEstimate: Tokens) {
    this.#requestEstimate = requestEstimate;
  }

  get tokens(): number {
    const reported = this.#reported;
    if (this.#failed && !this.#hasOutput && Object.keys(reported).length === 0) return 0;
    const input = this.#reportedInput;
    const output = reported.output_tokens ?? reported.completion_tokens ?? 0;
    const known = reported.total_tokens
      ? Math.max(reported.total_tokens, input + output)
      : (input || this.#requestEstimate.tokens) + output;
    return known + Math.ceil(this.#unreportedBytes / BYTES_PER_TOKEN);
  }

  /** The parts of the count that have their own price. */
  get parts(): CountedParts {
    const { tokens } = this;
    const reportedOutput = this.#reported.output_tokens ?? this.#reported.completion_tokens ?? 0;
    const isFinal = this.#isWhole || (this.finished && this.#unreportedBytes === 0);
    if (this.#reportedInput === 0 && !this.#reported.total_tokens && tokens > 0) {
      return { ...this.#requestEstimate, output: tokens - this.#requestEstimate.tokens, isFinal };
    }
    // Some servers count reasoning in the total alone.
    const input = this.#reportedInput || Math.min(tokens - reportedOutput, this.#requestEstimate.tokens);
    const cached = Math.min(input, this.#cache.cached);
    const allWritten = Math.min(input - cached, this.#cache.written);
    const writtenForAnHour = Math.min(allWritten, this.#cache.writtenForAnHour);
    return { output: tokens - input, cached, written: allWritten - writtenForAnHour, writtenForAnHour, isFinal };
  }

  get #reportedInput(): number {
    const { input_tokens = 0, prompt_tokens = 0, completion_tokens = 0, total_tokens = 0 } = this.#reported;
    const { cache_creation_input_tokens: written = 0, cache_read_input_tokens: read = 0 } = this.#reported;
    // OpenAI's input includes the cache, and Anthropic reports that beside it. A proxy such as LiteLLM does both.
    const withCache = Math.max(input_tokens, prompt_tokens) + written + read;
    const isIncluded = prompt_tokens >= input_tokens + written + read && total_tokens < withCache + completion_tokens;
    return isIncluded ? prompt_tokens : withCache;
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
    this.finished = this.#isWhole = true;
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
    mergeWith(this.#cache, cacheIn(fieldsOf(usage)), (known, reported) => Math.max(known, reported));
    for (const name of [...INPUT_FIELDS, 'output_tokens', 'completion_tokens', 'total_tokens']) {
      const count = countIn(fieldsOf(usage)[name]);
      if (count === 0) continue;
      const grew = count > (this.#reported[name] ?? 0);
      if (grew) this.#reported[name] = count;
      if (!INPUT_FIELDS.includes(name) && (grew || this.finished)) this.#unreportedBytes = 0;
    }
  }
}

function countIn(value: unknown): number {
  return typeof value === 'number' && Number.isSafeInteger(value) && value > 0 ? value : 0;
}

/** Anthropic's names, OpenAI's and OpenRouter's, and then DeepSeek's and Kimi's. Writes include those for an hour. */
function cacheIn(usage: Fields): CacheParts {
  const details = fieldsOf(usage.input_tokens_details ?? usage.prompt_tokens_details);
  const read = usage.cache_read_input_tokens ?? details.cached_tokens;
  return {
    cached: countIn(read ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens),
    written: countIn(usage.cache_creation_input_tokens ?? details.cache_write_tokens),
    writtenForAnHour: countIn(fieldsOf(usage.cache_creation).ephemeral_1h_input_tokens),
  };
}

function textBytes(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (typeof value !== 'object' || value === null) return 0;
  return Object.entries(value).reduce((sum, [name, each]) => sum + (name === 'type' ? 0 : textBytes(each)), 0);
}
