import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance } from 'fastify';
import { Webhook } from 'standardwebhooks';
import { messageOf } from '../core/errors.ts';
import { type Context, explained, OperationError, parseInput } from '../operator/operations/operation.ts';
import { receiveEvent, sourceEvent } from '../operator/operations/source-event.ts';

const MAX_BODY_BYTES = 256 * 1024;

export interface SourceOptions {
  context(): Context;
  /** By the source's name. */
  sourceSecrets: Record<string, string>;
  audit(details: object, message: string): void;
}

/** One route for each source. It needs the body as it was sent. */
export async function serveSources(server: FastifyInstance, options: SourceOptions): Promise<void> {
  const { context, sourceSecrets, audit } = options;
  await server.register(rateLimit, { global: false });

  for (const [name, settings] of Object.entries(context().config.sources)) {
    const webhook = new Webhook(sourceSecrets[name] ?? '');
    const count = server.createRateLimit({ max: settings.per_minute, timeWindow: 60_000, keyGenerator: () => name });

    server.post<{ Body: Buffer | undefined }>(
      `/webhooks/sources/${name}`,
      { bodyLimit: MAX_BODY_BYTES },
      async (request, reply) => {
        const { headers, body = Buffer.alloc(0) } = request;
        requireSignature(webhook, body, headers as Record<string, string>);
        // Counted only now, so that a stranger cannot use up the source's allowance.
        const allowance = await count(request);
        if (!allowance.isAllowed && allowance.isExceeded) {
          reply.header('retry-after', allowance.ttlInSeconds);
          throw new OperationError(429, `The source ${name} may send ${settings.per_minute} events a minute.`);
        }
        const event = parseInput(sourceEvent, jsonOf(body));
        const answer = await receiveEvent(context(), { ...settings, name }, String(headers['webhook-id']), event).catch(
          (error: unknown) => Promise.reject(explained(context(), error)),
        );
        audit({ source: name, ...answer }, 'A source sent an event.');
        return reply.code(answer.outcome === 'opened' ? 201 : 200).send(answer);
      },
    );
  }
}

function requireSignature(webhook: Webhook, body: Buffer, headers: Record<string, string>): void {
  try {
    webhook.verify(body, headers, { jsonParse: false });
  } catch (error) {
    throw new OperationError(
      401,
      `The request is not signed as a Standard Webhook of this source: ${messageOf(error)}.`,
    );
  }
}

function jsonOf(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new OperationError(400, 'The body is not JSON. Send {"key": …, "title": …, "body": …}.');
  }
}
