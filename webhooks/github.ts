import { Webhooks } from '@octokit/webhooks';
import type { FastifyInstance } from 'fastify';
import { messageOf } from '../core/errors.ts';
import type { Labels } from '../core/settings.ts';
import { oneLine } from '../core/wording/text.ts';
import type { Hints } from '../operator/operations/hints.ts';
import { type Route, route } from './route.ts';

/** GitHub sends nothing larger. */
const MAX_BODY_BYTES = 25 * 1024 * 1024;
const FORM = 'application/x-www-form-urlencoded';

export interface WebhookOptions {
  secret: string | undefined;
  labels: Labels;
  hints: Hints;
  warn(message: string): void;
}

/** It relies on the listener to leave bodies as they were sent. */
export function serveGitHubWebhooks(server: FastifyInstance, { secret, labels, hints, warn }: WebhookOptions): void {
  const webhooks = secret === undefined ? undefined : new Webhooks({ secret });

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
      let target: Route;
      try {
        const json = headers['content-type']?.toLowerCase().startsWith(FORM)
          ? new URLSearchParams(text).get('payload')
          : text;
        target = route(String(event), JSON.parse(json ?? ''), labels);
      } catch (error) {
        return refuse(400, `The body is not a ${event} event: ${oneLine(messageOf(error), 300)}`);
      }

      try {
        return reply.code((await deliver(hints, target)) ? 202 : 200).send({ ok: true });
      } catch (error) {
        warn(`A webhook was refused, as its hint could not be stored: ${messageOf(error)}`);
        return refuse(503, 'Temporal did not accept the hint. Discovery will find the change.');
      }
    },
  );
}

/** False for an event that does not concern Control. */
async function deliver(hints: Hints, { repo, issue, subject, unblocks, changesAccess }: Route): Promise<boolean> {
  if (changesAccess) return hints.everything().then(() => true);
  if (!repo || !(await hints.serves(repo))) return false;
  const numbers = subject ? await hints.watching(repo.repoId, subject) : issue === undefined ? [] : [issue];
  await Promise.all([...numbers.map((number) => hints.issue({ ...repo, number })), unblocks && hints.everything()]);
  return numbers.length > 0 || unblocks === true;
}
