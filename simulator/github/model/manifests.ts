import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { attempt, kebabCase } from 'es-toolkit';
import { z } from 'zod';
import { found, HttpError } from './errors.ts';
import { addApp } from './setup.ts';
import { findAccount, type GitHub } from './state.ts';
import type { Account, App, Registration } from './types.ts';

const CODE_LIFETIME_MS = 3_600_000;

/** The permission that an App needs before it may subscribe to an event. */
const EVENT_NEEDS: Record<string, string> = {
  ...{ issues: 'issues', issue_comment: 'issues', issue_dependencies: 'issues' },
  ...{ pull_request: 'pull_requests', pull_request_review: 'pull_requests' },
  ...{ pull_request_review_comment: 'pull_requests', pull_request_review_thread: 'pull_requests' },
  ...{ check_run: 'checks', check_suite: 'checks', status: 'statuses', push: 'contents', repository: 'metadata' },
  workflow_run: 'actions',
};
const PERMISSION_NAMES = [...new Set(Object.values(EVENT_NEEDS)), 'administration', 'workflows'];

const manifestSchema = z
  .strictObject({
    name: z.string().min(1).max(34),
    url: z.url(),
    redirect_url: z.url(),
    description: z.string().optional(),
    public: z.boolean().optional(),
    hook_attributes: z.strictObject({ url: z.url(), active: z.boolean().optional() }).optional(),
    default_permissions: z.partialRecord(z.enum(PERMISSION_NAMES), z.enum(['read', 'write'])).default({}),
    default_events: z.array(z.string()).default([]),
  })
  .refine((it) => it.hook_attributes || it.default_events.length === 0, 'Events need a webhook')
  .refine(
    (it) => it.default_events.every((event) => (EVENT_NEEDS[event] ?? '') in it.default_permissions),
    'An event is unknown, or its permission is not asked for',
  );

export type Manifest = z.output<typeof manifestSchema>;

export function readManifest(text: string): Manifest {
  const parsed = manifestSchema.safeParse(attempt((): unknown => JSON.parse(text))[1]);
  if (parsed.success) return parsed.data;
  throw new HttpError(422, `Invalid GitHub App configuration: ${z.prettifyError(parsed.error)}`);
}

/** Registers the App, installed nowhere, and returns the code that its credentials can be fetched with. */
export function registerApp(gh: GitHub, owner: Account, manifest: Manifest): string {
  const slug = kebabCase(manifest.name);
  if (findAccount(gh, `${slug}[bot]`)) throw new HttpError(422, 'Name is already in use');
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const app: App = Object.assign(addApp(gh, { id: gh.nextId(), slug, publicKey }), {
    owner,
    installed: false,
    permissions: manifest.default_permissions,
    events: manifest.default_events,
  });
  const code = randomBytes(20).toString('hex');
  gh.registrations.set(code, {
    app,
    pem: privateKey.export({ type: 'pkcs1', format: 'pem' }).toString(),
    webhookSecret: manifest.hook_attributes ? randomBytes(20).toString('hex') : null,
    expiresAtMs: Date.now() + CODE_LIFETIME_MS,
  });
  return code;
}

/** A code works once. */
export function redeemCode(gh: GitHub, code: string): Registration {
  const registration = gh.registrations.get(code);
  gh.registrations.delete(code);
  return found(registration && Date.now() < registration.expiresAtMs ? registration : undefined);
}
