import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../core/errors.ts';
import { agentBehind, furtherWait, progressOf, utteranceOf } from './agent-habits.ts';
import { anthropicMessages } from './anthropic-messages.ts';
import type { Dialect, Utterance } from './dialect.ts';
import { asksForReview, asReview } from './native-review.ts';
import { openaiChat } from './openai-chat.ts';
import { openaiResponses } from './openai-responses.ts';
import type { Failure, ModelCall, Script, Usage } from './script.ts';
import { strictSchemaProblem } from './strict-schema.ts';

export type { Failure, ModelCall, Script, Usage } from './script.ts';

export const DEFAULT_USAGE: Usage = { input: 100, output: 20 };

const DIALECTS = [openaiResponses, openaiChat, anthropicMessages];

export interface ScriptedModelOptions {
  key: string;
  script: Script;
  port?: number;
}

export interface ScriptedModel {
  /** Ends in `/v1`. */
  url: string;
  /** The requests that reached the script. */
  calls: ModelCall[];
  /** The requests that got an error instead: an outage, a wrong key, a bad request or a script that threw. */
  refusals: (Failure & { path: string })[];
  setKey(key: string): void;
  /** Every request fails like this, until it is called with undefined. */
  outage(failure: Failure | undefined): void;
  close(): Promise<void>;
}

/** A model endpoint on loopback whose every answer comes from a script. */
export async function startScriptedModel({ key, script, port = 0 }: ScriptedModelOptions): Promise<ScriptedModel> {
  const calls: ModelCall[] = [];
  const refusals: ScriptedModel['refusals'] = [];
  let validKey = key;
  let outage: Failure | undefined;

  async function serve(path: string, request: IncomingMessage, response: ServerResponse): Promise<Failure | undefined> {
    if (outage) return outage;
    const { authorization, 'x-api-key': apiKey } = request.headers;
    if (authorization !== `Bearer ${validKey}` && apiKey !== validKey) {
      return { status: 401, message: 'Incorrect API key provided' };
    }
    if (request.method === 'GET' && path === '/v1/models') {
      sendJson(response, 200, { object: 'list', data: [{ id: 'scripted', object: 'model' }] });
      return undefined;
    }
    const dialect = DIALECTS.find((each) => each.path === path && request.method === 'POST');
    if (!dialect) return { status: 404, message: `No route for ${request.method} ${path}` };
    await converse(dialect, request, response);
    return undefined;
  }

  async function converse(dialect: Dialect, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const closed = new Promise<void>((resolve) => response.once('close', resolve));
    const raw = await text(request);
    const { model, conversation, entries, strictSchemas } = dialect.read(JSON.parse(raw));
    const problem = strictSchemas.map(strictSchemaProblem).find(Boolean);
    if (problem) throw new Error(`Invalid schema for strict mode: ${problem}`);
    const speak = (utterance: Utterance, usage: Usage): Promise<void> =>
      sendEvents(response, dialect.stream({ id: randomUUID().replaceAll('-', ''), model, utterance, usage }));

    // Waiting out a long command is part of the call that ran it, so a script counts the same steps for both agents.
    const wait = furtherWait(entries);
    const waiting = calls.findLast((call) => call.conversation === conversation);
    if (wait && waiting) {
      waiting.tokens += DEFAULT_USAGE.input + DEFAULT_USAGE.output;
      waiting.outputTokens += DEFAULT_USAGE.output;
      return speak(wait, DEFAULT_USAGE);
    }

    const call: ModelCall = {
      api: dialect.api,
      agent: agentBehind(raw),
      isReview: asksForReview(raw),
      model,
      at: Date.now(),
      conversation: conversation ?? request.headersDistinct['x-session-affinity']?.[0],
      ...progressOf(entries),
      raw,
      closed,
      tokens: 0,
      outputTokens: 0,
    };
    calls.push(call);
    const reply = await script(call);
    call.reply = reply;
    if (response.closed) return;
    if ('fail' in reply) return sendFailure(response, reply.fail);
    const usage = reply.usage ?? DEFAULT_USAGE;
    if (!('endless' in reply)) Object.assign(call, { tokens: usage.input + usage.output, outputTokens: usage.output });
    await speak(utteranceOf(call.agent, call.isReview ? asReview(reply) : reply), usage);
  }

  const server = createServer(async (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    // 400, because no agent retries it: a mistake in a script shows at once.
    const failure = await serve(path, request, response).catch((error) => ({ status: 400, message: messageOf(error) }));
    if (!failure || response.destroyed) return;
    refusals.push({ ...failure, path });
    sendFailure(response, failure);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    calls,
    refusals,
    setKey(next) {
      validKey = next;
    },
    outage(failure) {
      outage = failure;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function sendEvents(response: ServerResponse, events: Iterable<string>): Promise<void> {
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
  await pipeline(async function* () {
    // An endless reply to a fast reader must not starve the rest of the process.
    for (const event of events) yield await setImmediate(event);
  }, response).catch(() => response.destroy());
}

/** The clients of all three APIs read this shape. */
function sendFailure(response: ServerResponse, { status, retryAfter, message }: Failure): void {
  if (retryAfter !== undefined) response.setHeader('retry-after', retryAfter);
  const error = { type: 'api_error', message: message ?? `Scripted failure ${status}` };
  sendJson(response, status, { type: 'error', error });
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
