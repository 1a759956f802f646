import { Webhooks } from '@octokit/webhooks';
import type { FastifyInstance } from 'fastify';
import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/wording/text.ts';
import { route, type WakeUp } from './route.ts';
import { type WakePorts, wakeIssues } from './wake.ts';

/** GitHub sends nothing larger. */
const MAX_BODY_BYTES = 25 * 1024 * 1024;
const FORM = 'application/x-www-form-urlencoded';

export interface WebhookOptions {
  context(): WakePorts;
  webhookSecret: string | undefined;
  warn(message: string): void;
}

/** Verifies an event, finds the Issues that it is about, and wakes their workflows. It needs the body as it was sent. */
export function serveGitHubWebhooks(server: FastifyInstance, { context, webhookSecret, warn }: WebhookOptions): void {
  const webhooks = webhookSecret === undefined ? undefined : new Webhooks({ secret: webhookSecret });

  server.post<{ Body: Buffer | undefined }>(
    '/webhooks/github',
    { bodyLimit: MAX_BODY_BYTES },
    async ({ headers, body }, reply) => {
      const refuse = (status: number, error: string): unknown => reply.code(status).send({ error });
      if (!webhooks) return refuse(401, 'Control has no webhook secret. Set GITHUB_WEBHOOK_SECRET.');
      const text = body?.toString() ?? '';
      const signature = headers['x-hub-signature-256'];
      if (!text || !signature || !(await webhooks.verify(text, String(signature)))) {
        return refuse(401, 'X-Hub-Signature-256 does not match the body and the webhook secret.');
      }

      const event = headers['x-github-event'];
      if (!event) return refuse(400, 'The header X-GitHub-Event is missing.');
      let target: WakeUp;
      try {
        const json = headers['content-type']?.toLowerCase().startsWith(FORM)
          ? new URLSearchParams(text).get('payload')
          : text;
        target = route(String(event), JSON.parse(json ?? ''), context().config.labels);
      } catch (error) {
        return refuse(400, `The body is not a ${event} event: ${oneLine(messageOf(error), 300)}`);
      }

      try {
        return reply.code((await wakeIssues(context(), target)) ? 202 : 200).send({ ok: true });
      } catch (error) {
        warn(`A webhook was refused, as Temporal could not store its wake-up: ${messageOf(error)}`);
        return refuse(503, 'Temporal did not accept the wake-up. The next poll will find the change.');
      }
    },
  );
}
