import { unescape as decode } from 'node:querystring';
import { maxBy } from 'es-toolkit';
import type { Registry } from '../../config/secrets.ts';

const MAX_DECODINGS = 3;

/** The registry whose URL this one is under; of several, the narrowest. */
export function registryOf(url: URL, registries: Registry[]): Registry | undefined {
  if (mayClimb(url.pathname)) return undefined;
  const covering = registries.filter((registry) => {
    const { origin, pathname } = new URL(registry.url);
    return origin === url.origin && `${url.pathname}/`.startsWith(pathname.replace(/\/?$/, '/'));
  });
  return maxBy(covering, (registry) => registry.url.length);
}

/** `URL` has resolved the plain dots. A server may also find some behind an encoded slash, or before a semicolon. */
function mayClimb(path: string): boolean {
  let decoded = path;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = decode(decoded);
  return /[/\\]\.\.(?![\w.-])/.test(decoded);
}
