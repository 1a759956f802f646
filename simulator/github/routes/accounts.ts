import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { requireActive } from '../http/caller.ts';
import type { Quota } from '../http/quota.ts';
import { type Route, repoRoute, route } from '../http/route.ts';
import { findAccount, installationAt, installationOn, sameName } from '../model/hub.ts';
import { redeemCode } from '../model/manifests.ts';
import { found, Refusal } from '../model/refusal.ts';
import { renderApp, renderInstallation, renderProfile } from '../render/account.ts';

const tokenRequest = z.strictObject({
  repositories: z.array(z.string()).optional(),
  repository_ids: z.array(z.int()).optional(),
  permissions: z.record(z.string(), z.enum(['read', 'write'])).optional(),
});

const createToken = route(
  'POST /app/installations/{installation_id}/access_tokens',
  { asApp: true, body: tokenRequest },
  ({ hub, caller, params, body }) => {
    const app = found(caller.app);
    const installation = found(
      hub.repositories
        .map(({ owner }) => installationAt(hub, app, owner))
        .find((each) => each?.id === Number(params.installation_id) && each.state !== 'deleted'),
    );
    requireActive(installation);
    const wanted = [
      ...(body.repositories ?? []).map((name) => hub.repositories.find((repo) => sameName(repo.name, name))),
      ...(body.repository_ids ?? []).map((id) => hub.repositories.find((repo) => repo.id === id)),
    ];
    const chosen = wanted.filter((repo) => repo !== undefined);
    if (chosen.length < wanted.length) throw new Refusal(422, 'A requested repository is not in this installation.');
    const permissions = body.permissions ?? app.permissions;
    if (Object.entries(permissions).some(([name, level]) => ![level, 'write'].includes(app.permissions[name] ?? ''))) {
      throw new Refusal(422, 'The permissions requested are not granted to this installation.');
    }
    const token = `ghs_${app.id}_${randomBytes(24).toString('hex')}`;
    const expiresAtMs = Date.now() + app.tokenLifetimeMs;
    const repositories = chosen.length > 0 ? chosen : undefined;
    hub.grants.set(token, { app, installation, expiresAtMs, repositories, permissions });
    // Rounded down, so that a token never dies before the time it was given.
    const expires_at = new Date(expiresAtMs).toISOString().replace(/\.\d+/, '');
    const repository_selection = repositories ? 'selected' : 'all';
    return { status: 201, json: { token, expires_at, permissions, repository_selection } };
  },
);

const convertManifest = route('POST /app-manifests/{code}/conversions', {}, ({ hub, params }) => {
  const { app, pem, webhookSecret } = redeemCode(hub, params.code ?? '');
  const oauth = { client_id: `Iv1.${app.id}`, client_secret: randomBytes(20).toString('hex') };
  return { status: 201, json: { ...renderApp(hub, app), ...oauth, pem, webhook_secret: webhookSecret } };
});

export function accountRoutes(quota: Quota): Route[] {
  return [
    route('GET /user', {}, ({ hub, caller }) => {
      if (caller.grant) throw new Refusal(403, 'Resource not accessible by integration');
      return { json: renderProfile(hub, caller.account) };
    }),
    route('GET /users/{username}', {}, ({ hub, params }) => ({
      json: renderProfile(hub, found(findAccount(hub, params.username ?? ''))),
    })),
    route('GET /rate_limit', {}, ({ caller }) => {
      const core = quota.allowance(caller.quotaKey, 'core');
      const graphql = quota.allowance(caller.quotaKey, 'graphql');
      const search = { limit: 0, used: 0, remaining: 0, reset: core.reset };
      return { json: { rate: core, resources: { core, graphql, search } } };
    }),
    route('GET /app', { asApp: true }, ({ hub, caller }) => ({ json: renderApp(hub, found(caller.app)) })),
    repoRoute('GET /repos/{owner}/{repo}/installation', { asApp: true }, ({ hub, caller, repo }) => {
      const app = found(caller.app);
      return { json: renderInstallation(hub, app, found(installationOn(hub, app, repo))) };
    }),
    createToken,
    { ...convertManifest, anonymous: true },
  ];
}
