import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { openGateway } from '../../adapters/gateway/gateway.ts';
import { recordingModel, startUpstream } from './upstream.ts';

const PATHS = {
  'openai-responses': '/v1/responses',
  'openai-chat': '/v1/chat/completions',
  'anthropic-messages': '/v1/messages',
};

/** Opens gateways and upstreams, and closes them after each test. */
export function useGateways() {
  const cleanups = [];
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  });

  async function upstream(answer) {
    const server = await startUpstream(answer);
    cleanups.push(server.close);
    return server;
  }

  async function open(options = {}, subfolder = '') {
    const folder = mkdtempSync(join(tmpdir(), 'control-sockets-'));
    cleanups.push(() => rmSync(folder, { recursive: true }));
    const socketDir = join(folder, subfolder);
    const gateway = await openGateway({ socketDir, allowHosts: [], forbidden: [], ...options });
    cleanups.push(gateway.close);
    const send = (how, body) => request({ socketPath: gateway.socketPath, agent: false, ...how }).end(body);
    return { gateway, socketDir, send };
  }

  async function withModel(answer, settings = {}) {
    const server = await upstream(answer);
    const model = recordingModel(server, settings);
    const { gateway, send } = await open({ model });
    const begin = (body = { stream: true }, how = {}) =>
      send(
        { method: 'POST', path: PATHS[model.endpoint.api], ...how },
        Buffer.isBuffer(body) ? body : JSON.stringify({ model: 'm', ...body }),
      );
    return { upstream: server, model, gateway, begin, call: (body, how) => replyTo(begin(body, how)) };
  }

  function closing(thing) {
    cleanups.push(() => thing.close());
    return thing;
  }

  return { upstream, open, withModel, closing };
}

export async function replyTo(sent) {
  const [reply] = await once(sent, 'response');
  return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
}
