import { randomUUID } from 'node:crypto';
import type { GitHub } from '../model/state.ts';
import type { Incoming, Reply } from './route.ts';

const LINK_LIFETIME_MS = 60_000;

/** An address that gives this text to anyone, for a minute. */
export function logLink(gh: GitHub, text: string): string {
  const path = `/job-log-${randomUUID()}.txt`;
  gh.logLinks.set(path, { text, expiresAtMs: Date.now() + LINK_LIFETIME_MS });
  return gh.web + path;
}

export function showLog(gh: GitHub, { method, url }: Incoming): Reply | undefined {
  const link = gh.logLinks.get(url.pathname);
  if (method !== 'GET' || !link) return undefined;
  return Date.now() < link.expiresAtMs ? { raw: link.text } : { status: 403, raw: 'This link has expired.' };
}
