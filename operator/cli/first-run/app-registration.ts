import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { escape as escapeHtml } from 'es-toolkit';
import { type FastifyInstance, type FastifyReply, fastify } from 'fastify';
import {
  appManifest,
  installUrl,
  type RegisteredApp,
  redeemManifestCode,
  registrationUrl,
} from '../../../adapters/github/app-manifest.ts';
import type { DirectClient } from '../../../adapters/github/direct-client.ts';
import { readInstallation } from '../../../adapters/github/installation.ts';
import type { Screen } from '../../../adapters/screen.ts';
import { createDurably } from '../../../adapters/store/disk.ts';
import { LOOPBACK } from '../../../adapters/temporal/free-port.ts';
import { messageOf, SetupError } from '../../../core/errors.ts';
import { formatDuration } from '../../../core/wording/text.ts';
import type { AppChoices } from './choices.ts';
import type { AppFiles } from './templates.ts';

const SECRETS_FOLDER = '.control-secrets';
const POLL_MS = 1000;

export interface Registration extends AppFiles {
  slug: string;
  owner: string | undefined;
  installUrl: string;
}

type WithQuery = { Querystring: { state?: unknown; code?: unknown } };

/** GitHub's manifest flow: the browser carries the manifest there, and brings back a code for the App's key. */
export async function registerApp(request: AppChoices, folder: string, progress: Screen): Promise<Registration> {
  // Made first: GitHub returns the key only once.
  await mkdir(join(folder, SECRETS_FOLDER), { recursive: true, mode: 0o700 });
  await writeFile(join(folder, SECRETS_FOLDER, '.gitignore'), '*\n');

  const state = randomBytes(16).toString('hex');
  const outcome = Promise.withResolvers<Registration>();
  const late = new Error(
    `No App was registered within ${formatDuration(request.waitMs)}. No configuration was written.`,
  );
  const deadline = setTimeout(() => outcome.reject(late), request.waitMs);
  const server = fastify({ forceCloseConnections: true });
  let registering: Promise<Registration> | undefined;

  server.addHook<WithQuery>('onRequest', async ({ query }, reply) => {
    if (query.state !== state) return page(reply.code(403), 'This link is not the one that init printed.');
  });
  server.get('/', (_request, reply) => page(reply, 'Register a GitHub App for Control', form(server, request, state)));
  server.get<WithQuery>('/registered', async ({ query: { code } }, reply) => {
    if (typeof code !== 'string' || !code) return page(reply.code(400), 'GitHub sent no code.');
    clearTimeout(deadline);
    registering ??= redeemManifestCode(request.apiUrl, code).then((app) => save(app, folder));
    const result = registering;
    // The server closes on the outcome, so the browser gets its answer first.
    reply.raw.once('close', () => outcome.resolve(result));
    return result.then(
      (app) => reply.redirect(app.installUrl),
      (error: unknown) => page(reply.code(502), messageOf(error)),
    );
  });

  try {
    const origin = await server.listen({ host: LOOPBACK, port: request.port }).catch((error: unknown) => {
      throw new SetupError(`Cannot listen for the browser (${messageOf(error)}). Choose another --callback-port.`);
    });
    progress.step('register', `Open this in a browser that is signed in to GitHub:\n${origin}/?state=${state}`);
    return await outcome.promise;
  } finally {
    clearTimeout(deadline);
    await server.close();
  }
}

/** Returns once the App is on every repository, or the time is up. */
export async function awaitInstallation(github: DirectClient, repos: string[], waitMs: number): Promise<void> {
  const deadline = Date.now() + waitMs;
  for (const repo of repos) {
    // A fault that lasts is reported by the step that follows.
    while (!(await readInstallation(github, repo).catch(() => undefined)) && Date.now() < deadline)
      await sleep(POLL_MS);
  }
}

async function save(app: RegisteredApp, folder: string): Promise<Registration> {
  const keyFile = `${SECRETS_FOLDER}/app-${app.id}.pem`;
  const secretFile = `${SECRETS_FOLDER}/app-${app.id}.webhook-secret`;
  await createDurably(join(folder, keyFile), app.pem);
  if (app.webhook_secret) await createDurably(join(folder, secretFile), `${app.webhook_secret}\n`);
  return {
    ...{ id: app.id, slug: app.slug, owner: app.owner?.login, installUrl: installUrl(app), keyFile },
    secretFile: app.webhook_secret ? secretFile : undefined,
  };
}

function form(server: FastifyInstance, request: AppChoices, state: string): string {
  const manifest = JSON.stringify(appManifest(request, `${server.listeningOrigin}/registered`));
  return `<p>GitHub will ask you to confirm the App, and then to install it on your repositories.</p>
<form method="post" action="${escapeHtml(registrationUrl(request, state))}">
<input type="hidden" name="manifest" value="${escapeHtml(manifest)}"><button autofocus>Continue to GitHub</button></form>`;
}

function page(reply: FastifyReply, heading: string, markup = ''): FastifyReply {
  const style = 'font: 16px/1.5 system-ui, sans-serif; max-width: 40rem; margin: 4rem auto; padding: 0 1rem';
  return reply.type('text/html; charset=utf-8').send(
    `<!doctype html><html lang="en"><meta name="color-scheme" content="light dark"><title>Control</title>
<body style="${style}"><h1>${escapeHtml(heading)}</h1>${markup}`,
  );
}
