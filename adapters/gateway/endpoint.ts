import type { Endpoint } from '../../config/secrets.ts';

/** Keys shorter than this are placeholders for servers that want none, and removing them would garble the text. */
const SHORTEST_SECRET = 4;
/** Providers also quote a key with its middle starred out. */
const STARRED_KEY = /(?<![\w-])[\w-]{1,40}\*{3,400}[\w-]{1,40}/g;

/** `path` is what follows /v1. A query in the endpoint's URL is kept. */
export function urlOf({ url, api }: Endpoint, path: string): URL {
  const target = new URL(url);
  const base = target.pathname.replace(/\/+$/, '');
  target.pathname = `${base}${api === 'anthropic-messages' && !base.endsWith('/v1') ? '/v1' : ''}${path}`;
  return target;
}

export function headersFor(
  { api, key, headers }: Endpoint,
  others: Record<string, string> = {},
): Record<string, string> {
  const isAnthropic = api === 'anthropic-messages';
  const login: Record<string, string> = isAnthropic ? { 'x-api-key': key } : { authorization: `Bearer ${key}` };
  return { ...(isAnthropic && { 'anthropic-version': '2023-06-01' }), ...others, ...(key !== '' && login), ...headers };
}

export function withoutKey(text: string, { key, secrets = [] }: Endpoint): string {
  const known = [key.trim(), ...secrets].filter((secret) => secret.length >= SHORTEST_SECRET);
  if (known.length === 0) return text;
  return known
    .flatMap(spellingsOf)
    .reduce((rest, spelling) => rest.replaceAll(spelling, '[redacted]'), text)
    .replace(STARRED_KEY, '[redacted]');
}

function spellingsOf(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(secret)];
}
