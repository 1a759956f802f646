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

export function headersFor({ api, key }: Endpoint, others: Record<string, string> = {}): Record<string, string> {
  if (api === 'anthropic-messages') return { 'anthropic-version': '2023-06-01', ...others, 'x-api-key': key };
  return { ...others, authorization: `Bearer ${key}` };
}

export function withoutKey(text: string, { key }: Endpoint): string {
  const secret = key.trim();
  if (secret.length < SHORTEST_SECRET) return text;
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(secret)]
    .reduce((rest, spelling) => rest.replaceAll(spelling, '[redacted]'), text)
    .replace(STARRED_KEY, '[redacted]');
}
