import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { limitAsync } from 'es-toolkit';
import { fetch, type Response } from 'undici';
import type { Endpoint } from '../../config/secrets.ts';
import { isAgentHeader } from '../../core/agent-kinds.ts';
import { createDispatcher } from '../network/dispatcher.ts';
import type { PricedModels } from '../prices.ts';
import type { CallCost } from './call-cost.ts';
import { CallFaults, type FaultWatcher } from './call-faults.ts';
import { withoutKey } from './endpoint.ts';
import { type Failure, isFailure, outage, readFailure } from './faults.ts';
import { type Budget, Meter } from './meter.ts';
import { type ReplyReader, readStream, readWhole } from './model-reply.ts';
import { type ModelRequest, readModelRequest } from './model-request.ts';
import { Refusal } from './refusal.ts';
import type { Retries } from './retries.ts';
import { Usage } from './usage.ts';

export interface ModelAccess extends Budget, FaultWatcher {
  endpoint: Endpoint;
  /** No other model may be called. */
  models: PricedModels;
  /** Bytes moved, either way. */
  onTraffic(): void;
}

/** Further calls are queued unread, which bounds the memory that one sandbox can take. */
const MAX_PARALLEL_CALLS = 16;
const SILENCE_MS = 15 * 60_000;
/** A whole reply is paid for, so its closing chunks pass even when its usage has just spent the budget. */
const CLOSING_CHUNKS = 8;
const PASSED_HEADERS =
  /^(content-type|retry-after(-ms)?|(x-)?request-id|x-should-retry|openai-model|x-reasoning-included)$/;

interface Call {
  request: ModelRequest;
  response: ServerResponse;
  cost: CallCost;
  /** Aborts when the agent hangs up, the budget is spent or the gateway closes. */
  signal: AbortSignal;
  retries: Retries | undefined;
}

/** Passes model calls to the endpoint with the real key, and counts what they cost. */
export class ModelCalls {
  readonly #model: ModelAccess;
  readonly #closed: AbortSignal;
  readonly #meter: Meter;
  readonly #faults: CallFaults;
  readonly #inSlot = limitAsync((call: () => Promise<void>) => call(), MAX_PARALLEL_CALLS);
  readonly #dispatcher = createDispatcher({ headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS });

  constructor(model: ModelAccess, closed: AbortSignal) {
    this.#model = model;
    this.#closed = closed;
    this.#meter = new Meter(model);
    this.#faults = new CallFaults(model);
  }

  get tokens(): number {
    return this.#meter.total.tokens;
  }

  /** Rejects with a Refusal when the gateway answers for itself. */
  async serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const hangUp = new AbortController();
    response.once('close', () => hangUp.abort());
    const signal = AbortSignal.any([hangUp.signal, this.#meter.exhausted, this.#closed]);
    await this.#inSlot(async () => {
      const request = await readModelRequest(incoming, this.#model, () => this.#model.onTraffic());
      const retries = this.#faults.newRetries();
      for (;;) {
        await this.#faults.waitOut(signal);
        const cost = await this.#meter.admit(request.estimate, this.#model.models.get(request.model), signal);
        if (!cost) break;
        const call = { request, response, cost, signal, retries };
        const shouldRetry = await this.#send(call).finally(() => this.#meter.close(cost));
        if (!shouldRetry) break;
      }
      if (response.writableEnded) return;
      const { aborted: isSpent, reason: limit } = this.#meter.exhausted;
      if (isSpent) throw new Refusal(402, `Control's budget cannot pay for this request (budget.${limit}).`);
      response.destroy();
    });
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  /** True when the call failed before the agent had any of it, and is to be repeated. */
  async #send(call: Call): Promise<boolean> {
    const { request, response, cost, signal } = call;
    const { url, headers, body } = request;
    const dispatcher = this.#dispatcher;
    let reply: Response;
    try {
      reply = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal, dispatcher });
    } catch (error) {
      // The endpoint bills a request that it was left working on.
      if (signal.aborted) return false;
      cost.set(0);
      return this.#brokeOff(call, outage('The endpoint cannot be reached', error, this.#model.endpoint), false);
    }
    if (!isFailure(reply)) return this.#passReply(call, reply);

    cost.set(0);
    this.#model.onTraffic();
    const failure = await readFailure(reply, this.#model.endpoint);
    if (this.#faults.noteFailure(failure, call.retries, false)) return true;
    if (reply.status < 400 || response.headersSent) throw new Refusal(502, failure.detail);
    response.writeHead(reply.status, this.#headersOf(reply)).end(failure.body);
    return false;
  }

  async #passReply(call: Call, reply: Response): Promise<boolean> {
    const { request, response, cost, signal, retries } = call;
    const usage = new Usage(request.estimate.input);
    const count = (): void => (request.free ? cost.set(0) : cost.set(usage.tokens, usage.parts));
    const reader: ReplyReader = { endpoint: this.#model.endpoint, usage };
    const type = reply.headers.get('content-type') ?? '';
    const streamed = type.includes('event-stream') || (request.streamed && !type.includes('json'));
    count();
    const sendHeaders = (): void => {
      if (!response.headersSent) response.writeHead(reply.status, this.#headersOf(reply)).flushHeaders();
    };
    if (streamed) sendHeaders();

    let [closing, hasBegun, isNoted, isWorthRetry] = [0, false, false, false];
    try {
      for await (const text of (streamed ? readStream : readWhole)(reply.body ?? [], reader)) {
        this.#model.onTraffic();
        count();
        if (usage.finished && !isNoted) {
          isNoted = true;
          if (reader.failure) isWorthRetry = this.#faults.noteFailure(reader.failure, retries, hasBegun);
          else if (!request.free) this.#faults.noteAnswer();
          if (isWorthRetry) break;
        }
        const mayCut = usage.finished ? ++closing > CLOSING_CHUNKS : streamed;
        if (mayCut && !(await this.#meter.mayGoOn(signal))) return false;
        hasBegun = Boolean(reader.hasBegun);
        if (text) sendHeaders();
        if (text && !response.write(text)) await once(response, 'drain', { signal });
      }
    } catch (error) {
      if (signal.aborted) return false;
      if (!isNoted) return this.#brokeOff(call, outage('The reply broke off', error, this.#model.endpoint), hasBegun);
    }
    // Neither agent repeats a call after every kind of error, but both do when the connection breaks.
    if (isWorthRetry && hasBegun) throw new Refusal(502, 'The reply broke off.');
    if (!isWorthRetry) response.end();
    return isWorthRetry;
  }

  #brokeOff({ retries }: Call, failure: Failure, hasBegun: boolean): boolean {
    if (this.#faults.noteFailure(failure, retries, hasBegun) && !hasBegun) return true;
    throw new Refusal(502, failure.detail);
  }

  #headersOf(reply: Response): Record<string, string> {
    const passed = [...reply.headers].filter(([name]) => PASSED_HEADERS.test(name) || isAgentHeader('reply', name));
    return Object.fromEntries(passed.map(([name, value]) => [name, withoutKey(value, this.#model.endpoint)]));
  }
}
