import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { requireActive } from '../http/caller.ts';
import type { Quota } from '../http/quota.ts';
import { type Route, repoRoute, route } from '../http/route.ts';
import { found, HttpError } from '../model/errors.ts';
import { redeemCode } from '../model/manifests.ts';
import { findAccount, installationAt, installationOn, sameName } from '../model/state.ts';
import { renderApp, renderInstallation, renderProfile } from '../render/account.ts';

const tokenRequest = z.strictObject({
  repositories: z.array(z.string()).optional(),
  repository_ids: z.array(z.int()).optional(),
  permissions: z.record(z.string(), z.enum(['read', 'write'])).optional(),
});

const createToken = route(
  'POST /app/installations/{installation_id}/access_tokens',
  { asApp: true, body: tokenRequest },
  ({ gh, caller, params, body }) => {
    const app = found(caller.app);
    const installation = found(
      gh.repositories
        .map(({ owner }) => installationAt(gh, app, owner))
        .find((each) => each?.id === Number(params.installation_id) && each.state !== 'deleted'),
    );
    requireActive(installation);
    const wanted = [
      ...(body.repositories ?? []).map((name) => gh.repositories.find((repo) => sameName(repo.name, name))),
      ...(body.repository_ids ?? []).map((id) => gh.repositories.find((repo) => repo.id === id)),
    ];
    const chosen = wanted.filter((repo) => repo !== undefined);
    if (chosen.length < wanted.length) throw new HttpError(422, 'A requested repository is not in this installation.');
    const permissions = body.permissions ?? app.permissions;
    if (Object.entries(permissions).some(([name, level]) => ![level, 'write'].includes(app.permissions[name] ?? ''))) {
      throw new HttpError(422, 'The permissions requested are not granted to this installation.');
    }
    const token = `ghs_${app.id}_${randomBytes(24).toString('hex')}`;
    const expiresAtMs = Date.now() + app.tokenLifetimeMs;
    const repositories = chosen.length > 0 ? chosen : undefined;
    const knownAtMs = Date.now() + app.tokenDelayMs;
    gh.tokens.set(token, { app, installation, knownAtMs, expiresAtMs, repositories, permissions });
    // Rounded down, so that a token never dies before the time it was given.
    const expires_at = new Date(expiresAtMs).toISOString().replace(/\.\d+/, '');
    const repository_selection = repositories ? 'selected' : 'all';
    return { status: 201, json: { token, expires_at, permissions, repository_selection } };
  },
);

const convertManifest = route('POST /app-manifests/{code}/conversions', {}, ({ gh, params }) => {
  const { app, pem, webhookSecret } = redeemCode(gh, params.code ?? '');
  const oauth = { client_id: `Iv1.${app.id}`, client_secret: randomBytes(20).toString('hex') };
  return { status: 201, json: { ...renderApp(gh, app), ...oauth, pem, webhook_secret: webhookSecret } };
});

export function accountRoutes(quota: Quota): Route[] {
  return [
    route('GET /user', {}, ({ gh, caller }) => {
      if (caller.token) throw new HttpError(403, 'Resource not accessible by integration');
      return { json: renderProfile(gh, caller.account) };
    }),
    route('GET /users/{username}', {}, ({ gh, params }) => ({
      json: renderProfile(gh, found(findAccount(gh, params.username ?? ''))),
    })),
    route('GET /rate_limit', {}, ({ caller }) => {
      const core = quota.level(caller.quotaKey, 'core');
      const graphql = quota.level(caller.quotaKey, 'graphql');
      const search = { limit: 0, used: 0, remaining: 0, reset: core.reset };
      return { json: { rate: core, resources: { core, graphql, search } } };
    }),
    route('GET /app', { asApp: true }, ({ gh, caller }) => ({ json: renderApp(gh, found(caller.app)) })),
    repoRoute('GET /installation', { asApp: true }, ({ gh, caller, repo }) => {
      const app = found(caller.app);
      return { json: renderInstallation(gh, app, found(installationOn(gh, app, repo))) };
    }),
    createToken,
    { ...convertManifest, anonymous: true },
  ];
}
