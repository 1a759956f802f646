import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const KEY = 'sk-real/key-0123456789';

/** A server on loopback that records each request, then lets `answer` reply. */
export async function startUpstream(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await text(incoming), closed: once(response, 'close') };
    requests.push(request);
    answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    port,
    host: `127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}`,
    requests,
    close: () => new Promise((done) => server.close(done).closeAllConnections()),
  };
}

/** The `model` option of a gateway, which keeps what it is told. */
export function recordingModel(upstream, settings = {}) {
  const { api = 'openai-responses', limit = 1e9, usdLimit = 1e9, path = '/v1', prices = { m: undefined } } = settings;
  const model = {
    endpoint: { url: upstream.url + path, api, key: KEY },
    limit,
    usdLimit,
    models: new Map(Object.entries(prices)),
    totals: [],
    usd: 0,
    faults: [],
    rejections: [],
    exhaustions: 0,
    answers: 0,
    traffic: 0,
    account: {
      charge({ tokens, usd }) {
        if (tokens !== model.totals.at(-1)) model.totals.push(tokens);
        model.usd = usd;
      },
      limitAt({ tokens, usd }) {
        if (usd >= model.usdLimit) return 'usd_per_issue';
        return tokens >= model.limit ? 'tokens_per_issue' : undefined;
      },
      settle: async () => undefined,
      isBehind: () => false,
    },
    onFault: (fault) => model.faults.push(fault),
    onRejected: (detail) => model.rejections.push(detail),
    onExhausted(overrun) {
      model.exhaustions++;
      model.overrun = overrun;
    },
    onAnswer: () => model.answers++,
    onTraffic: () => model.traffic++,
  };
  return model;
}

export function sse(...events) {
  const line = (event) => (typeof event === 'string' ? event : JSON.stringify(event));
  return events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${line(event)}\n\n`).join('');
}

export function streaming(response) {
  return response.writeHead(200, { 'content-type': 'text/event-stream' });
}
