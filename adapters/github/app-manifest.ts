import { difference } from 'es-toolkit';
import { z } from 'zod';
import type { DirectClient } from './direct-client.ts';
import type { Installation } from './installation.ts';
import { APP_EVENTS, APP_PERMISSIONS } from './permissions.ts';
import { createOctokit } from './transport.ts';

const LONGEST_NAME = 34;

export interface AppRequest {
  apiUrl: string;
  /** The account that owns the repositories. A private App can be installed only on the account that owns it. */
  owner: string;
  ownerKind: 'user' | 'organization';
  webhookUrl: string | undefined;
}

const app = z.object({ html_url: z.url() });

const registered = app.extend({
  id: z.int(),
  slug: z.string(),
  owner: z.object({ login: z.string().optional() }).nullable(),
  pem: z.string(),
  webhook_secret: z.string().nullable(),
});
export type RegisteredApp = z.output<typeof registered>;

/** The site that goes with an API: `api.HOST`, or `HOST/api/v3` on Enterprise Server. */
export function webUrlOf(apiUrl: string): string {
  return apiUrl.endsWith('/api/v3') ? apiUrl.slice(0, -'/api/v3'.length) : apiUrl.replace('://api.', '://');
}

/** Where the browser posts the manifest. */
export function registrationUrl({ apiUrl, owner, ownerKind }: AppRequest, state: string): string {
  const account = ownerKind === 'organization' ? `/organizations/${owner}` : '';
  return `${webUrlOf(apiUrl)}${account}/settings/apps/new?state=${state}`;
}

export function appManifest({ apiUrl, owner, webhookUrl }: AppRequest, redirectUrl: string): object {
  return {
    name: `Control for ${owner}`.slice(0, LONGEST_NAME),
    description: 'Turns labelled Issues into verified pull requests.',
    url: `${webUrlOf(apiUrl)}/${owner}`,
    redirect_url: redirectUrl,
    public: false,
    default_permissions: APP_PERMISSIONS,
    // GitHub refuses a webhook with no public URL, even one that is switched off.
    ...(webhookUrl && { hook_attributes: { url: webhookUrl }, default_events: eventsOn(apiUrl) }),
  };
}

/** Enterprise Server has no dependencies before 3.19, and polling finds their changes anyway. */
function eventsOn(apiUrl: string): string[] {
  return APP_EVENTS.filter((event) => event !== 'issue_dependencies' || !apiUrl.endsWith('/api/v3'));
}

/** An App with no event at all has no webhook, by choice. */
export function eventsLackedBy({ events }: Installation, apiUrl: string): string[] {
  return events.length > 0 ? difference(eventsOn(apiUrl), events) : [];
}

/** The only time that GitHub hands out this key and secret. */
export async function redeemManifestCode(apiUrl: string, code: string): Promise<RegisteredApp> {
  const { data } = await createOctokit(apiUrl).request('POST /app-manifests/{code}/conversions', { code });
  return registered.parse(data);
}

export function installUrl({ html_url }: z.output<typeof app>): string {
  return `${html_url}/installations/new`;
}

export async function readInstallUrl(github: DirectClient): Promise<string> {
  return installUrl(app.parse(await github.auth.asApp('GET /app')));
}
