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
export function recordingModel(upstream, { api = 'openai-responses', limit = 1e9, path = '/v1' } = {}) {
  const model = {
    endpoint: { url: upstream.url + path, api, key: KEY },
    limit,
    totals: [],
    faults: [],
    rejections: [],
    exhaustions: 0,
    answers: 0,
    traffic: 0,
    allowance: () => model.limit,
    onTokens: (total) => model.totals.push(total),
    onFault: (fault) => model.faults.push(fault),
    onRejected: (detail) => model.rejections.push(detail),
    onExhausted: () => model.exhaustions++,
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
