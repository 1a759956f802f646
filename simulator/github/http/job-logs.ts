import { randomUUID } from 'node:crypto';
import type { Hub } from '../model/hub.ts';
import type { Incoming } from './endpoint.ts';
import type { Reply } from './route.ts';

const LINK_LIFETIME_MS = 60_000;

/** An address that gives this text to anyone, for a minute. */
export function logLink(hub: Hub, text: string): string {
  const path = `/job-log-${randomUUID()}.txt`;
  hub.logLinks.set(path, { text, expiresAtMs: Date.now() + LINK_LIFETIME_MS });
  return hub.web + path;
}

export function showLog(hub: Hub, { method, url }: Incoming): Reply | undefined {
  const link = hub.logLinks.get(url.pathname);
  if (method !== 'GET' || !link) return undefined;
  return Date.now() < link.expiresAtMs ? { raw: link.text } : { status: 403, raw: 'This link has expired.' };
}
