import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { CHECK_PROMPT } from '../../adapters/gateway/check-model.ts';
import { messageOf } from '../../core/errors.ts';
import { listen } from '../loopback.ts';
import { asksForReview, asReview, callingAgent, continuedWait, outputOf, progressOf } from './agent-protocols.ts';
import { anthropicMessages } from './anthropic-messages.ts';
import type { ApiFormat, Output } from './api-format.ts';
import { inCodeMode } from './code-mode.ts';
import { openaiChat } from './openai-chat.ts';
import { openaiResponses } from './openai-responses.ts';
import type { Failure, ModelCall, Script, Usage } from './script.ts';
import { sendEvents, sendFailure, sendJson } from './sending.ts';
import { strictSchemaProblem } from './strict-schema.ts';

export type { Failure, ModelCall, Script, Usage } from './script.ts';

export const DEFAULT_USAGE: Usage = { input: 100, output: 20 };

const FORMATS = [openaiResponses, openaiChat, anthropicMessages];
const SESSION_HEADERS = ['x-session-affinity', 'x-claude-code-session-id', 'x-session-id'];
const SITE = '/site';

export interface ScriptedModelOptions {
  key: string;
  script: Script;
  port?: number;
}

export interface ScriptedModel {
  /** Ends in `/v1`. */
  url: string;
  /** Answers every path below it with a web page and 200, as a site does that shares an API's host. */
  siteUrl: string;
  /** The requests that reached the script. */
  calls: ModelCall[];
  /** The tiny calls by which Control checks a model, which are answered without the script. */
  checks: Pick<ModelCall, 'api' | 'model' | 'at'>[];
  /** The requests that got an error instead: an outage, a wrong key, a bad request or a script that threw. */
  refusals: (Failure & { path: string; at: number })[];
  setKey(key: string): void;
  /** Any name will do until this is called. */
  serveOnly(models: string[]): void;
  /** Every request fails like this, until it is called with undefined. */
  outage(failure: Failure | undefined): void;
  close(): Promise<void>;
}

/** A model endpoint on loopback whose every answer comes from a script. */
export async function startScriptedModel({ key, script, port = 0 }: ScriptedModelOptions): Promise<ScriptedModel> {
  const calls: ModelCall[] = [];
  const checks: ScriptedModel['checks'] = [];
  const refusals: ScriptedModel['refusals'] = [];
  let validKey = key;
  let models: string[] | undefined;
  let outage: Failure | undefined;

  async function serve(path: string, request: IncomingMessage, response: ServerResponse): Promise<Failure | undefined> {
    if (path.startsWith(SITE)) {
      response.writeHead(200, { 'content-type': 'text/html' }).end('<!doctype html><title>Welcome</title>');
      return undefined;
    }
    if (outage) return outage;
    const { authorization, 'x-api-key': apiKey } = request.headers;
    if (authorization !== `Bearer ${validKey}` && apiKey !== validKey) {
      return { status: 401, message: 'Incorrect API key provided' };
    }
    if (request.method === 'GET' && path === '/v1/models') {
      return sendJson(response, 200, { object: 'list', data: [{ id: 'scripted', object: 'model' }] });
    }
    const format = FORMATS.find((each) => each.path === path && request.method === 'POST');
    if (!format) return { status: 404, message: `No route for ${request.method} ${path}` };
    return answerCall(format, request, response);
  }

  async function answerCall(
    format: ApiFormat,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Failure | undefined> {
    const closed = new Promise<void>((resolve) => response.once('close', resolve));
    const raw = await text(request);
    const { model, conversation, entries, strictSchemas, isCodeMode } = format.read(JSON.parse(raw));
    const problem = strictSchemas.map(strictSchemaProblem).find(Boolean);
    if (problem) throw new Error(`Invalid schema for strict mode: ${problem}`);
    if (models && !models.includes(model)) return { kind: 'unknown-model' };
    const stream = (content: Output, usage: Usage): Promise<undefined> =>
      sendEvents(
        response,
        format.stream({
          id: randomUUID().replaceAll('-', ''),
          model,
          content: isCodeMode ? inCodeMode(content) : content,
          usage,
        }),
      );

    if (entries.length === 1 && entries[0]?.kind === 'user' && entries[0].text === CHECK_PROMPT) {
      checks.push({ api: format.api, model, at: Date.now() });
      return stream({ text: ['OK'] }, { input: 10, output: 1 });
    }

    // Waiting out a long command is part of the call that ran it, so a script counts the same steps for every agent.
    const wait = continuedWait(entries);
    const waiting = calls.findLast((call) => call.conversation === conversation);
    if (wait && waiting) {
      waiting.tokens += DEFAULT_USAGE.input + DEFAULT_USAGE.output;
      waiting.outputTokens += DEFAULT_USAGE.output;
      return stream(wait, DEFAULT_USAGE);
    }

    const call: ModelCall = {
      api: format.api,
      agent: callingAgent(raw),
      isReview: asksForReview(raw),
      model,
      at: Date.now(),
      conversation: conversation ?? SESSION_HEADERS.flatMap((name) => request.headersDistinct[name] ?? [])[0],
      ...progressOf(entries),
      raw,
      headers: request.headers,
      closed,
      tokens: 0,
      outputTokens: 0,
    };
    calls.push(call);
    const reply = await script(call);
    call.reply = reply;
    if (response.closed) return undefined;
    const usage = reply.usage ?? DEFAULT_USAGE;
    const isReported = 'fail' in reply ? reply.usage : !('endless' in reply);
    if (isReported) Object.assign(call, { tokens: usage.input + usage.output, outputTokens: usage.output });
    if ('fail' in reply) return sendFailure(response, format, reply.fail, reply.usage);
    return stream(outputOf(call.agent, call.isReview ? asReview(reply) : reply), usage);
  }

  const server = createServer(async (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    // 400, because no agent retries it: a mistake in a script shows at once.
    const failure = await serve(path, request, response).catch((error) => ({ status: 400, message: messageOf(error) }));
    if (!failure || response.destroyed) return;
    refusals.push({ ...failure, path, at: Date.now() });
    await sendFailure(response, FORMATS.find((each) => each.path === path) ?? openaiResponses, failure);
  });
  const { url: origin, close } = await listen(server, port);
  return {
    url: `${origin}/v1`,
    siteUrl: `${origin}${SITE}`,
    calls,
    checks,
    refusals,
    setKey(next) {
      validKey = next;
    },
    serveOnly(names) {
      models = names;
    },
    outage(failure) {
      outage = failure;
    },
    close,
  };
}
